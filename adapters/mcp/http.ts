import { addAbortListener } from 'node:events';
import { cancellationOf, LARGEST_MESSAGE, TOO_LARGE } from './messages.ts';

const GOODBYE_MS = 2000;

/** A last word is a request too, which a hung server would hold for minutes. */
const briefly = (url: Parameters<typeof fetch>[0], init: RequestInit) =>
  fetch(url, { ...init, signal: AbortSignal.timeout(GOODBYE_MS) });

/** A server with sessions works on after a client hangs up, unless it is told. Returns the end of the watch. */
function cancelOnAbort(url: Parameters<typeof fetch>[0], init: RequestInit): () => void {
  const { signal, headers, body } = init;
  const request = new Headers(headers).has('mcp-session-id') && body ? JSON.parse(String(body)) : {};
  if (!signal || request.method !== 'tools/call') return () => {};
  const listener = addAbortListener(signal, () => {
    briefly(url, { ...init, body: JSON.stringify(cancellationOf(request.id)) })
      .then((response) => response.body?.cancel())
      .catch(() => {});
  });
  return () => listener[Symbol.dispose]();
}

/** The client library holds a whole response in memory, whatever its size. */
function bounded(body: ReadableStream<Uint8Array>, onEnd: () => void): ReadableStream<Uint8Array> {
  let bytes = 0;
  const { readable, writable } = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, stream) {
      bytes += chunk.length;
      if (bytes > LARGEST_MESSAGE) throw new Error(TOO_LARGE);
      stream.enqueue(chunk);
    },
  });
  body.pipeTo(writable).then(onEnd, onEnd);
  return readable;
}

export const httpFetch: typeof fetch = async (url, init = {}) => {
  if (init.method === 'DELETE') return briefly(url, init);
  const endWatch = cancelOnAbort(url, init);
  try {
    const response = await fetch(url, init);
    if (response.body) return new Response(bounded(response.body, endWatch), response);
    endWatch();
    return response;
  } catch (error) {
    endWatch();
    throw error;
  }
};
