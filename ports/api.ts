import type { ProgressStep } from './message.ts';

export type Ending = 'answered' | 'proposed' | 'failed' | 'stopped' | 'refused';

export interface ApiMessage {
  /** A later message with the same id replaces this one. */
  id: string;
  kind: string;
  title?: string;
  markdown: string;
  footer?: string;
}

export type ApiEvent = { request: string } & (
  | { type: 'request'; conversation: string; text: string }
  | { type: 'progress'; steps: ProgressStep[] }
  | { type: 'draft'; text: string; replace: boolean }
  | ({ type: 'message' } & ApiMessage)
  | { type: 'end'; status: Ending }
);

export interface NumberedEvent {
  id: number;
  event: ApiEvent;
}

export interface Exchange {
  id: string;
  text: string;
  status: Ending | 'working';
  steps: ProgressStep[];
  draft: string;
  messages: ApiMessage[];
}

export interface Question {
  text: string;
  conversation?: string;
  idempotencyKey?: string;
}

/** A conversation, or one request in it. */
export interface Subject {
  conversation: string;
  request?: string;
}

/** An error that is the caller's to put right has a `refusal`, and a message that says how. */
export type Refusal = 'invalid' | 'revoked' | 'forbidden' | 'missing' | 'conflict' | 'too long' | 'too many';

export interface ToolCall {
  name: string;
  input: unknown;
  signal: AbortSignal;
  onStep(text: string): void;
}

/** All that one token can do. */
export interface Caller {
  name: string;
  /** Resolves once the request is stored. */
  ask(question: Question): Promise<Required<Subject>>;
  snapshot(conversation: string): Promise<{ id: string; last_event_id: number; requests: Exchange[] }>;
  /**
   * The events after this one, until the request ends or the signal aborts. An empty batch means that a moment has
   * passed with none. It rejects once the token no longer works.
   */
  follow(subject: Subject, after: number, signal: AbortSignal): Promise<AsyncIterable<NumberedEvent[]>>;
  /** Returns the requests that were told to stop. */
  stop(conversation: string): Promise<string[]>;
  tools(): { name: string; description: string; input_schema: Record<string, unknown>; readOnly: boolean }[];
  call(call: ToolCall): Promise<{ ok: boolean; text: string }>;
}

export interface Api {
  version: string;
  /** Undefined for a token that is unknown, revoked or expired. */
  signIn(secret: string): Promise<Caller | undefined>;
}
