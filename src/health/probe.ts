import { once } from 'node:events';

const DEADLINE_MS = 2000;

/**
 * Makes a check safe to offer to anyone. Callers share one attempt, its outcome stands for `freshMs`, and it rejects
 * at a deadline. One that hangs is not begun again until it ends, so nothing piles up behind it.
 */
export function probe<T>(check: (signal: AbortSignal) => Promise<T>, freshMs = 1000): () => Promise<T> {
  let outcome: Promise<T> | undefined;
  let staleAt = 0;
  return () => {
    if (outcome && performance.now() < staleAt) return outcome;
    staleAt = Number.POSITIVE_INFINITY;
    const signal = AbortSignal.timeout(DEADLINE_MS);
    const late = once(signal, 'abort').then(() => Promise.reject(new Error(`no answer in ${DEADLINE_MS / 1000} s`)));
    const attempt = check(signal).finally(() => {
      staleAt = performance.now() + freshMs;
    });
    outcome = Promise.race([late, attempt]);
    return outcome;
  };
}
