const LARGEST_MB = 16;
export const LARGEST_MESSAGE = LARGEST_MB * 1024 * 1024;
export const TOO_LARGE = `It sent a message of more than ${LARGEST_MB} MB.`;

/** The client library holds a whole response in memory, whatever its size. */
export const boundedFetch: typeof fetch = async (url, init) => {
  const response = await fetch(url, init);
  let bytes = 0;
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, stream) {
      bytes += chunk.length;
      if (bytes > LARGEST_MESSAGE) throw new Error(TOO_LARGE);
      stream.enqueue(chunk);
    },
  });
  return response.body ? new Response(response.body.pipeThrough(counter), response) : response;
};
