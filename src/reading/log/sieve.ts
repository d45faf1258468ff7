import { type Block, blockBatches } from './blocks.ts';

const LAST_BLOCKS = 64;
const FINDS_AT_EACH_END = 6;

/**
 * Every byte passes these, still in its colours, so they are little more than words. Each has a shelf of its own,
 * so that a flood of logged errors cannot push out a failed test, nor failed tests the end of their step.
 */
const SIEVES = [
  /##\[error\]|xited with (?:code |status )?[1-9]|ERROR: Job failed|returned exit code/,
  /FAIL|not ok |panic[:k]|Assertion|Failure[:/]|error(?:\[E| [A-Z]{2})|: error|undefined reference|●/,
  /rror\b|ERR|Exception|Traceback|fatal|failed/,
];

/** The first and the last few finds, each with the block before it and the block after. */
class Shelf {
  readonly finds: Block[][] = [];
  #open: Block[] | undefined;

  follow(block: Block): void {
    this.#open?.push(block);
    this.#open = undefined;
  }

  add(find: Block[]): void {
    if (this.finds.length === 2 * FINDS_AT_EACH_END) this.finds.splice(FINDS_AT_EACH_END, 1);
    this.finds.push(find);
    this.#open = find;
  }
}

/** All of an ordinary log. Of a huge one, its end and the parts that may show a failure: a few megabytes at most. */
export async function blocksWorthReading(log: AsyncIterable<string>): Promise<Block[]> {
  const shelves = SIEVES.map((sieve) => ({ sieve, shelf: new Shelf() }));
  const recent: Block[] = [];
  for await (const batch of blockBatches(log)) {
    for (const block of batch) {
      for (const { sieve, shelf } of shelves) {
        shelf.follow(block);
        if (sieve.test(block.text)) shelf.add([...recent.slice(-1), block]);
      }
      if (recent.push(block) > LAST_BLOCKS) recent.shift();
    }
  }
  const kept = new Set([...shelves.flatMap(({ shelf }) => shelf.finds.flat()), ...recent]);
  return [...kept].sort((a, b) => a.first - b.first);
}
