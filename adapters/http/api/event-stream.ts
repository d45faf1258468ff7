import type { NumberedEvent, Refusal } from '../../../ports/api.ts';
import type { Log } from '../../../ports/log.ts';

const KEEP_ALIVE_MS = 15_000;
const KEEP_ALIVE = ': alive\n\n';

// JSON has no line break, so no text can end its event or begin another.
const frame = ({ id, event: { type, ...data } }: NumberedEvent) =>
  `id: ${id}\nevent: ${type}\ndata: ${JSON.stringify(data)}\n\n`;

async function* frames(batches: AsyncIterable<NumberedEvent[]>, log: Log): AsyncGenerator<Uint8Array> {
  let sentAt = Number.NEGATIVE_INFINITY;
  try {
    for await (const batch of batches) {
      if (batch.length === 0 && Date.now() - sentAt < KEEP_ALIVE_MS) continue;
      yield Buffer.from(batch.map(frame).join('') || KEEP_ALIVE);
      sentAt = Date.now();
    }
  } catch (thrown) {
    const { refusal, message } = thrown as Error & { refusal?: Refusal };
    if (!refusal) log.warn('An API stream failed', thrown);
    const error = refusal ? message : "This stream failed. Resume it with Last-Event-ID; Beavers' log has the cause.";
    yield Buffer.from(`event: error\ndata: ${JSON.stringify({ error })}\n\n`);
  }
}

/** Server-sent events. A batch is fetched only when the last has been taken, so a slow reader costs no memory. */
export const eventStream = (batches: AsyncIterable<NumberedEvent[]>, log: Log): ReadableStream<Uint8Array> =>
  ReadableStream.from(frames(batches, log));
