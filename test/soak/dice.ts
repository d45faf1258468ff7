import { hash } from 'node:crypto';

/** The same seed and name give the same throws. Each user has dice of its own, so that timing does not shift another's. */
export function diceOf(seed: string, name: string) {
  let throws = 0;
  const next = () => hash('sha256', `${seed} ${name} ${throws++}`, 'buffer').readUInt32BE() / 2 ** 32;
  const between = (least: number, most: number) => least + next() * (most - least);
  const pick = <T>(choices: readonly T[]) => choices[Math.floor(next() * choices.length)];
  return {
    between,
    pick,
    chance: (share: number) => next() < share,
    /** Deals a shuffled deck again and again, so that even a short run meets every card. */
    *deal<T>(deck: readonly T[]): Generator<T, never> {
      for (;;) {
        const keyed = deck.map((card) => ({ card, key: next() }));
        yield* keyed.sort((a, b) => a.key - b.key).map(({ card }) => card);
      }
    },
  };
}
