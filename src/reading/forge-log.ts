import { type Block, blockBatches } from './log/blocks.ts';
import { nearestLines } from './log/choose.ts';
import { rateLines } from './log/distance.ts';
import { linesOf, shortened } from './log/lines.ts';
import { blocksWorthReading } from './log/sieve.ts';

const EXCERPT_BYTES = 4096;
const PAGE_BLOCKS = 20;
const PAGE_LINE_BYTES = 3600;
const EMPTY = 'The log is empty.';

interface ExcerptOptions {
  /** The most that the whole excerpt may take as UTF-8. A smaller one keeps the heart of the failure. */
  bytes?: number;
  /** Given here, because a mask can be longer than the secret that it hides, and must fit too. */
  redact?: (text: string) => string | Promise<string>;
}

/** The lines of a CI log that show why it failed, safe to display. Each run of them is headed `[lines 12-40]`. */
export async function logExcerpt(
  log: AsyncIterable<string>,
  { bytes = EXCERPT_BYTES, redact = (text) => text }: ExcerptOptions = {},
): Promise<string> {
  const blocks = await blocksWorthReading(log);
  const lines = rateLines(linesOf(blocks));
  if (!lines.some(({ text }) => text)) return EMPTY.slice(0, bytes);
  for (let room = bytes; room > 0; ) {
    const excerpt = await redact(nearestLines(lines, blocks.at(-1)?.last ?? 0, room));
    const excess = Buffer.byteLength(excerpt) - bytes;
    if (excess <= 0) return excerpt;
    room -= Math.min(excess, Math.ceil(room / 10));
  }
  return '';
}

/** The 4 KB that come before line `before`, with no line left out. */
export async function logPage(log: AsyncIterable<string>, before: number): Promise<string> {
  let blocks: Block[] = [];
  for await (const batch of blockBatches(log)) {
    blocks = [...blocks, ...batch.filter(({ first }) => first < before)].slice(-PAGE_BLOCKS);
    if ((blocks.at(-1)?.last ?? 0) >= before - 1) break;
  }
  const lines = linesOf(blocks).filter(({ number }) => number < before);
  const last = lines.at(-1)?.number;
  if (!last) return EMPTY;

  const shown: string[] = [];
  let room = EXCERPT_BYTES;
  for (const line of lines.toReversed()) {
    const text = shortened(line.text, PAGE_LINE_BYTES);
    room -= Buffer.byteLength(text) + 1;
    if (room < 0) break;
    shown.unshift(text);
  }
  const first = last - shown.length + 1;
  const earlier = first > 1 ? `, earlier ones cut. Call again with before=${first}` : '';
  return [`[lines ${first}-${last}${earlier}]`, ...shown].join('\n');
}
