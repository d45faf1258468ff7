import { estimateTokens, type PromptCache } from './prompt-cache.ts';
import { deltasOf, type Exchange, type Frame, type Protocol, scriptedId, type Turn } from './protocol.ts';
import type { ScriptedAnswer, ScriptedFailure } from './script.ts';
import { offeredName } from './tool-names.ts';

export function respondWithFailure(protocol: Protocol, failure: ScriptedFailure, message: string): Response {
  const headers = failure.retryAfter === undefined ? undefined : { 'retry-after': String(failure.retryAfter) };
  return Response.json(protocol.errorBody(failure, message), { status: failure.status, headers });
}

export function respondWithAnswer(
  protocol: Protocol,
  exchange: Exchange,
  cache: PromptCache,
  answer: ScriptedAnswer,
): Response {
  const turn = turnOf(answer, exchange, cache);
  const deltas = deltasOf(turn.text);
  const pace = (frame: number) => {
    const delta = frame - exchange.framesBeforeText;
    return delta >= 0 && delta <= deltas.length ? answer.pace?.(deltas.slice(0, delta).join('')) : undefined;
  };
  if (!answer.breakStream)
    return exchange.streamed
      ? eventStream(exchange.frames(turn), answer.pace && pace)
      : Response.json(exchange.whole(turn));
  if (!exchange.streamed) return respondWithFailure(protocol, { status: 500 }, 'The scripted answer broke.');
  return eventStream([...untilMidText(exchange, turn), protocol.streamError], answer.pace && pace);
}

function turnOf(
  { text = '', calls: scripted = [], finish }: ScriptedAnswer,
  exchange: Exchange,
  cache: PromptCache,
): Turn {
  const calls = scripted.map((call) => ({
    ...call,
    name: offeredName(call.name, exchange.tools),
    id: scriptedId('call'),
    json: typeof call.input === 'string' ? call.input : JSON.stringify(call.input),
  }));
  const output = estimateTokens(text + calls.map(({ name, json }) => name + json).join(''));
  return { text, calls, cutShort: finish === 'length', usage: { ...exchange.useCache(cache), output } };
}

/** Each protocol sends one frame per delta, so the cut is found by counting. */
function untilMidText(exchange: Exchange, turn: Turn): Frame[] {
  const text = turn.text || 'A scripted answer that never ends';
  const sent = Math.ceil(deltasOf(text).length / 2);
  return exchange.frames({ ...turn, text, calls: [] }).slice(0, exchange.framesBeforeText + sent);
}

function eventStream(frames: Frame[], pace?: (frame: number) => unknown): Response {
  const events = frames.map((frame) => {
    if (typeof frame === 'string') return `data: ${frame}\n\n`;
    return `${frame.type ? `event: ${frame.type}\n` : ''}data: ${JSON.stringify(frame)}\n\n`;
  });
  async function* paced() {
    for (const [index, event] of events.entries()) {
      await pace?.(index);
      yield Buffer.from(event);
    }
  }
  return new Response(pace ? ReadableStream.from(paced()) : events.join(''), {
    headers: { 'content-type': 'text/event-stream' },
  });
}
