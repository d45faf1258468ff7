import type { Publication } from './pull-request-log.ts';

export interface Pruning {
  /** Only what is older than this time may go. */
  before: number;
  /** Whether its pull request is known to be closed or merged. */
  isOver(publication: Publication): Promise<boolean>;
  /** Awaited between batches. It rejects to end the pruning. */
  rest(): Promise<void>;
}

/** The records of finished work. */
export interface History {
  hasRunsBefore(time: number): Promise<boolean>;
  /** Removes what is old and no longer needed, and says how many runs that was. Safe to interrupt and to repeat. */
  prune(pruning: Pruning): Promise<number>;
}
