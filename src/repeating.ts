import type { Log } from '../ports/log.ts';

/** Makes `work` safe to call again and again: it never rejects, and a failure that lasts is logged once. */
export function tolerated(log: Log, failure: string, work: () => Promise<unknown>): () => Promise<void> {
  let logged: string | undefined;
  return async () => {
    try {
      await work();
      logged = undefined;
    } catch (error) {
      if (String(error) !== logged) log.warn(failure, error);
      logged = String(error);
    }
  };
}

/** Calls `work` after each pause, and so never twice at once. Returns what stops it. */
export function repeat(pauseMs: number, work: () => Promise<void>): () => void {
  let timer: NodeJS.Timeout | undefined = setTimeout(() => work().finally(() => timer?.refresh()), pauseMs);
  return () => {
    clearTimeout(timer);
    timer = undefined;
  };
}
