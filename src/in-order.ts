import pLimit from 'p-limit';
import type { Exclusively, Replicas } from '../ports/replicas.ts';

/** Runs the work of one key in the order that it came, and that of different keys side by side. */
export function inOrderByKey(): Exclusively {
  const latest = new Map<string, Promise<unknown>>();
  return (key, work) => {
    const running = (latest.get(key) ?? Promise.resolve()).then(work, work).finally(() => {
      if (latest.get(key) === running) latest.delete(key);
    });
    latest.set(key, running);
    return running;
  };
}

/** As `inOrderByKey`, and one replica at a time. */
export function exclusivelyAmong(replicas: Pick<Replicas, 'claim'>): Exclusively {
  const inOrder = inOrderByKey();
  return (key, work) => inOrder(key, () => replicas.claim(key, work));
}

/** However often it is called while `work` runs, that runs once more. */
export function coalesced(work: () => Promise<unknown>): () => void {
  const oneAtATime = pLimit(1);
  return () => void (oneAtATime.pendingCount === 0 && oneAtATime(work));
}
