import { stripVTControlCharacters } from 'node:util';

const EXCERPT_BYTES = 4096;
/** At three bytes each, a whole line still fits in an excerpt. */
const LINE_CHARACTERS = 1200;
const TIMESTAMP = /^\d{4}-\d\d-\d\dT[\d:.]+Z ?/;

/** Splits a stream into lines. A long one keeps its two ends, so memory stays small whatever arrives. */
async function* lineBatches(chunks: AsyncIterable<string>): AsyncIterable<string[]> {
  const half = LINE_CHARACTERS / 2;
  const shortened = (line: string) =>
    line.length > LINE_CHARACTERS ? `${line.slice(0, half)}… [cut] …${line.slice(-half)}` : line;
  let unfinished = '';
  for await (const chunk of chunks) {
    const lines = (unfinished + chunk).split('\n').map(shortened);
    unfinished = lines.pop() ?? '';
    yield lines;
  }
  if (unfinished) yield [unfinished];
}

function readable(line: string): string {
  const plain = stripVTControlCharacters(line.replace(TIMESTAMP, '')).trimEnd();
  // A progress bar redraws its line after each carriage return.
  return plain.slice(plain.lastIndexOf('\r') + 1).toWellFormed();
}

/** The part of a CI log to show a model: the last 4 KB of it, or of the lines before line `before`. */
export async function logExcerpt(log: AsyncIterable<string>, before = Number.POSITIVE_INFINITY): Promise<string> {
  const kept: string[] = [];
  let bytes = 0;
  let last = 0;
  for await (const batch of lineBatches(log)) {
    for (const line of batch.slice(0, before - 1 - last).map(readable)) {
      last += 1;
      kept.push(line);
      bytes += Buffer.byteLength(line) + 1;
      while (bytes > EXCERPT_BYTES) bytes -= Buffer.byteLength(kept.shift() ?? '') + 1;
    }
    if (last === before - 1) break;
  }
  if (last === 0) return 'The log is empty.';
  const first = last - kept.length + 1;
  const earlier = first > 1 ? `, earlier ones cut. Call again with before=${first}` : '';
  return [`[lines ${first}-${last}${earlier}]`, ...kept].join('\n');
}
