import type { Readable } from 'node:stream';

const MAX_LINE_LENGTH = 8_000_000;

/** Unlike `readline`, this rejects a line without end instead of holding all of it. */
export async function readLines(stream: Readable, onLine: (line: string) => void): Promise<void> {
  let unfinished = '';
  for await (const chunk of stream.setEncoding('utf8')) {
    const [first = '', ...rest] = (chunk as string).split('\n');
    unfinished += first;
    if (unfinished.length > MAX_LINE_LENGTH) throw new Error(`a line is longer than ${MAX_LINE_LENGTH} characters`);
    for (const next of rest) {
      onLine(unfinished);
      unfinished = next;
    }
  }
}
