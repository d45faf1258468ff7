import type { IndexProgress } from '../../../ports/note-search.ts';

export type Report = (progress: IndexProgress) => void;

/** Work that never overlaps itself. Whoever asks during a run gets the next one, which they share with all who do. */
export function job<T>(work: () => Promise<T>) {
  let last: Promise<unknown> = Promise.resolve();
  let next: Promise<T> | undefined;
  return {
    run(): Promise<T> {
      next ??= last.then(() => {
        next = undefined;
        return work();
      });
      last = next.catch(() => {});
      return next;
    },
    settled: () => last,
  };
}
