import type { ModelMessage } from 'ai';
import type { Candidate, Proposal, Receipt } from './change.ts';
import type { Message } from './message.ts';
import type { TokenCount } from './model.ts';
import type { Repository } from './repository.ts';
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
  verdict: 'approved' | 'rejected' | 'expired';
  by: string;
  at: number;
}

export interface ApprovedChange extends Change {
  decision: Decision;
}

export interface CoderWork {
  report: string;
  usage: Usage;
}

export type RunState =
  | { is: 'accepted' }
  | { is: 'answering'; attempt: number }
  | { is: 'proposed'; change: Change; reply: Message }
  | { is: 'waiting'; change: Change }
  | { is: 'decided'; change: Change; decision: Decision }
  | { is: 'approved'; change: ApprovedChange }
  | { is: 'coding'; change: ApprovedChange }
  | { is: 'checking'; change: ApprovedChange; work: CoderWork; candidates: Candidate[] }
  | { is: 'publishing'; change: ApprovedChange; work: CoderWork; receipt: Receipt }
  | { is: 'receipted'; change: ApprovedChange; work: CoderWork; receipt: Receipt }
  | { is: 'reviewing'; change: ApprovedChange; work: CoderWork; receipt: Receipt }
  | { is: 'answered'; slot: 'reply' | 'review'; reply: Message; failed: boolean }
  | { is: 'curating' }
  | { is: 'done' };

export interface Run<State extends RunState = RunState> {
  id: string;
  trigger: Trigger;
  state: State;
  /** Counts moves, so that of two writers only one succeeds. */
  version: number;
  createdAt: number;
}

export type RunEvent =
  | { type: 'state'; state: RunState['is'] }
  | { type: 'turn'; model: string; tokens: TokenCount; cost: number | null; ms: number }
  | { type: 'tool-start'; name: string; input: string }
  | { type: 'tool-end'; name: string; ok: boolean; ms: number }
  | { type: 'step'; text: string }
  | { type: 'decision'; digest: string; verdict: Decision['verdict']; by: string }
  | { type: 'receipt'; text: string; published: boolean }
  | { type: 'failure'; message: string };

export type Emit = (event: RunEvent) => void;

export interface RecordedEvent {
  runId: string;
  at: number;
  event: RunEvent;
}

export interface RunStore {
  /** Returns the stored run, which is an earlier one if the trigger's key was seen before. */
  create(run: Run): Promise<Run>;
  get(id: string): Promise<Run | undefined>;
  /** Returns undefined, and changes nothing, if the run has moved since it was read. */
  move<State extends RunState>(run: Run, state: State): Promise<Run<State> | undefined>;
  /** Oldest first. */
  unfinished(origin: Trigger['origin']): Promise<Run[]>;
  record(events: RecordedEvent[]): Promise<void>;
}
