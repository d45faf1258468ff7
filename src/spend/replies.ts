import { addAbortListener } from 'node:events';
import type { Spent } from '../../ports/spend.ts';

/** A reply that a model is writing, and that is not yet charged. */
export interface OpenReply {
  accounts: string[];
  most: Spent;
  ended: Promise<void>;
}

/** Of this process alone, so that a crash leaves none to wait for. */
export const openReplies = new Set<OpenReply>();

/** Returns what ends it. */
export function expectReply(accounts: string[], most: Spent): () => void {
  const { promise: ended, resolve } = Promise.withResolvers<void>();
  const reply = { accounts, most, ended };
  openReplies.add(reply);
  return () => {
    openReplies.delete(reply);
    resolve();
  };
}

export async function anyEnds(replies: OpenReply[], signal: AbortSignal): Promise<void> {
  const aborted = Promise.withResolvers<unknown>();
  using _ = addAbortListener(signal, aborted.resolve);
  await Promise.race([aborted.promise, ...replies.map(({ ended }) => ended)]);
  signal.throwIfAborted();
}
