/** Whole lines of a log, as they arrived. */
export interface Block {
  first: number;
  last: number;
  text: string;
}

export const CUT = '… [cut] …';

const BLOCK_LINES = 256;
const BLOCK_CHARACTERS = 16_384;
/** Generous, since colour codes can make up most of a line. */
const LINE_END_CHARACTERS = 8192;
const NEWLINE = 10;

const bothEnds = (line: string) =>
  line.length > 2 * LINE_END_CHARACTERS
    ? line.slice(0, LINE_END_CHARACTERS) + CUT + line.slice(-LINE_END_CHARACTERS)
    : line;

/** Makes no string for each line, which is what lets millions of them pass in a second. */
class BlockCutter {
  #first = 1;
  #lines = 0;
  #text = '';
  #unfinished = '';

  take(chunk: string): Block[] {
    const blocks: Block[] = [];
    let copied = 0;
    let start = 0;
    for (;;) {
      const end = chunk.charCodeAt(start) === NEWLINE ? start : chunk.indexOf('\n', start);
      if (end === -1) break;
      if (start === 0 || end - start > 2 * LINE_END_CHARACTERS) {
        this.#text += `${chunk.slice(copied, start)}${bothEnds(this.#unfinished + chunk.slice(start, end))}\n`;
        this.#unfinished = '';
        copied = end + 1;
      }
      start = end + 1;
      if (++this.#lines === BLOCK_LINES || this.#text.length + start - copied >= BLOCK_CHARACTERS) {
        this.#text += chunk.slice(copied, start);
        copied = start;
        blocks.push(this.#close());
      }
    }
    this.#text += chunk.slice(copied, start);
    this.#unfinished = bothEnds(this.#unfinished + chunk.slice(start));
    return blocks;
  }

  finish(): Block[] {
    const blocks = this.#unfinished ? this.take('\n') : [];
    return this.#lines > 0 ? [this.#close()] : blocks;
  }

  #close(): Block {
    const block = { first: this.#first, last: this.#first + this.#lines - 1, text: this.#text };
    this.#first += this.#lines;
    this.#lines = 0;
    this.#text = '';
    return block;
  }
}

/** The blocks are the same wherever the chunks end. A huge line keeps its two ends, so memory stays small. */
export async function* blockBatches(chunks: AsyncIterable<string>): AsyncIterable<Block[]> {
  const cutter = new BlockCutter();
  for await (const chunk of chunks) yield cutter.take(chunk);
  yield cutter.finish();
}
