import type { TokenCount } from './model.ts';
import type { Run, RunState } from './run.ts';
import type { RecordedEvent } from './run-event.ts';

export type EntryKind = 'request' | 'tool-start' | 'decision' | 'receipt';

/** A run's beginning, or with `event`, something that happened in it. */
export interface Entry {
  at: number;
  run: Pick<Run, 'id' | 'trigger'>;
  event?: RecordedEvent['event'];
}

export interface EntryQuery {
  kinds: readonly EntryKind[];
  before: number;
  /** Who asked, or for a decision, who made it. */
  person?: string;
  /** In any case. */
  text?: string;
  limit: number;
}

export interface ModelSpend extends Pick<TokenCount, 'input' | 'output'> {
  model: string;
  calls: number;
  /** US dollars, of the calls whose price is known. */
  cost: number;
  /** How many calls have no known price. */
  unpriced: number;
}

/** What is stored about runs. Any of it may be deleted between two calls. */
export interface Records {
  /** In this order, without those that are gone. */
  runs(ids: string[]): Promise<Run[]>;
  /** Oldest first. */
  events(runIds: string[]): Promise<RecordedEvent[]>;
  /** Newest first. */
  inStates(names: RunState['is'][], limit: number): Promise<Run[]>;
  countUnfinished(): Promise<Partial<Record<RunState['is'], number>>>;
  /** Newest first. A search goes only so far, so there may be an `older` to go on from even when it found nothing. */
  entries(query: EntryQuery): Promise<{ entries: Entry[]; older?: number }>;
  /** The last so many days in UTC, oldest first. */
  spend(days: number): Promise<{ day: number; models: ModelSpend[] }[]>;
}

export type PassKind = 'link' | 'session';

/** The secrets that open the dashboard. Only their hashes are stored. */
export interface Passes {
  issue(kind: PassKind, lifeMs: number): Promise<string>;
  holds(kind: PassKind, secret: string): Promise<boolean>;
  /** Ends it. True, for one caller only, if it was valid until now. */
  spend(kind: PassKind, secret: string): Promise<boolean>;
  /** Ends every link and session, and says how many sessions were open. */
  endAll(): Promise<number>;
}
