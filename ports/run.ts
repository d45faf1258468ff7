import type { ModelMessage } from 'ai';
import type { Candidate, Proposal, Receipt } from './change.ts';
import type { Message } from './message.ts';
import type { TokenCount } from './model.ts';
import type { Offer } from './offer.ts';
import type { Repository } from './repository.ts';
import type { RecordedEvent } from './run-event.ts';
import type { Outcome, Task } from './task.ts';
import type { Trigger } from './trigger.ts';

export interface Usage extends TokenCount {
  toolCalls: number;
  /** US dollars; null once any call's price is unknown. */
  cost: number | null;
}

/** Lines that a run's tools showed to the model. */
export interface SeenFile {
  repository: Repository;
  commit: string;
  path: string;
  ranges: [start: number, end: number][];
}

export interface Seen {
  files: SeenFile[];
  urls: string[];
}

/** A proposal, and what the front agent needs to pick up where it left off. */
export interface Change {
  proposal: Proposal;
  messages: ModelMessage[];
  seen: Seen;
}

export interface Decision {
  verdict: 'approved' | 'rejected' | 'expired' | 'replaced';
  by: string;
  at: number;
  /** The settings ask for no approval, and `by` is the requester. */
  waived?: boolean;
}

export interface ApprovedChange extends Change {
  decision: Decision;
}

export interface CoderWork {
  report: string;
  usage: Usage;
}

/** What a receipt left unpublished. It is a run of its own, so that its buttons work whatever becomes of the first. */
export interface KeptWork {
  change: ApprovedChange;
  receipt: Receipt;
  /** The run whose receipt shows the buttons. */
  shownBy: string;
  expiresAt: number;
}

/** A run has at most these messages, each posted once and edited from then on. */
export type Slot = 'reply' | 'order' | 'receipt' | 'review' | 'memory';

/** `steeredBy` names the runs whose messages the reply took in, and `revises` the run whose order this one replaces. */
export type RunState =
  | { is: 'accepted' }
  | { is: 'answering'; attempt: number }
  | { is: 'proposed'; change: Change; reply: Message; steeredBy: string[]; offers?: Offer[]; revises?: string }
  | { is: 'waiting'; change: Change }
  | { is: 'decided'; change: Change; decision: Decision }
  | { is: 'approved'; change: ApprovedChange }
  | { is: 'coding'; change: ApprovedChange }
  | { is: 'checking'; change: ApprovedChange; work: CoderWork; candidates: Candidate[] }
  | { is: 'repairing'; change: ApprovedChange; work: CoderWork; receipt: Receipt }
  | { is: 'publishing'; change: ApprovedChange; work: CoderWork; receipt: Receipt }
  | { is: 'receipted'; change: ApprovedChange; work: CoderWork; receipt: Receipt }
  | { is: 'reviewing'; change: ApprovedChange; work: CoderWork; receipt: Receipt }
  | { is: 'kept'; kept: KeptWork }
  | { is: 'released'; kept: KeptWork; decision: Decision }
  | { is: 'answered'; slot: 'reply' | 'review'; reply: Message; failed: boolean; steeredBy: string[]; offers?: Offer[] }
  | { is: 'curating' }
  | { is: 'offering'; offer: Offer; expiresAt: number }
  | { is: 'offered'; offer: Offer; expiresAt: number }
  | { is: 'chosen'; offer: Offer; decision: Decision }
  | { is: 'telling'; slot: Slot; message: Message }
  | { is: 'due'; task: Task }
  | { is: 'delivering'; task: Task; outcome: Outcome }
  | {
      is: 'dead';
      was: { is: 'due'; task: Task } | { is: 'delivering'; task: Task; outcome: Outcome };
      problem: string;
      at: number;
    }
  | { is: 'steering' }
  | { is: 'absorbed' }
  | { is: 'helping' }
  | { is: 'closing'; messages: Partial<Record<Slot, Message>>; wasSteering?: boolean }
  /** `discarded` is for a dead letter that was given up. */
  | { is: 'done'; discarded?: boolean };

export interface Run<State extends RunState = RunState> {
  id: string;
  trigger: Trigger;
  state: State;
  /** Counts moves, so that of two writers only one succeeds. */
  version: number;
  createdAt: number;
  /** False for a request over a limit, a "stop" or kept work, which count towards no limit and join no thread. */
  admitted: boolean;
}

export interface RunStore {
  /** False, and nothing is stored, if the trigger's key was seen before. */
  create(run: Run): Promise<boolean>;
  /** Takes the key of a request that was deleted, if it is free. Should the request yet arrive, it is done already. */
  forestall(request: Pick<Trigger, 'origin' | 'key'>, at: number): Promise<void>;
  find(request: Pick<Trigger, 'origin' | 'key'>): Promise<Run | undefined>;
  get(id: string): Promise<Run | undefined>;
  /** Returns undefined, and changes nothing, if the run has moved since it was read. */
  move<State extends RunState>(run: Run, state: State): Promise<Run<State> | undefined>;
  /** Oldest first. */
  unfinished(origin: Trigger['origin']): Promise<Run[]>;
  /** Those in the trigger's thread or lane, oldest first. */
  unfinishedBeside(trigger: Trigger): Promise<Run[]>;
  /** Unfinished ones of any origin but a terminal, oldest first. */
  inStates(names: RunState['is'][], query?: { lane?: string; limit?: number }): Promise<Run[]>;
  countIn(name: 'due' | 'delivering' | 'dead'): Promise<number>;
  /** Events whose keys start like this, the last key first. */
  latest(keyPrefix: string, limit: number): Promise<Run[]>;
  /** It still counts towards its actor's limit, but joins no thread. */
  markRefused(id: string): Promise<void>;
  /** Whether the trigger's actor made an admitted request in its thread before it. */
  hasAsked(trigger: Trigger): Promise<boolean>;
  countAdmitted(actor: string, since: number): Promise<number>;
  countUnanswered(origin: Trigger['origin']): Promise<number>;
  /** The triggers of admitted runs, newest first. */
  recent(origin: Trigger['origin'], since: number, limit: number): Promise<Trigger[]>;
  record(events: RecordedEvent[]): Promise<void>;
}
