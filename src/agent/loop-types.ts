import type { ModelMessage } from 'ai';
import type { Model } from '../../ports/model.ts';
import type { Usage } from '../../ports/run.ts';
import type { Emit } from '../../ports/run-event.ts';
import type { Redactor } from '../secrets/redactor.ts';
import type { Tool } from './tool.ts';

export interface LoopRequest {
  model: Model;
  redactor: Redactor;
  emit: Emit;
  instructions: string;
  messages: ModelMessage[];
  tools: readonly Tool[];
  maxTurns: number;
  maxMs: number;
  /** Asks for a last word at either limit. It counts as a turn, and fits inside the time. */
  wrapUp?: string;
  /** Checked after each turn's tool calls. */
  shouldPause?(): boolean;
  /** Ends the loop at once. */
  signal?: AbortSignal;
  /** Hears all that the model has written so far. */
  onDraft?(text: string): void;
  /** What a person has added meanwhile. Asked before each turn, and again before an answer is taken as final. */
  steer?(): Promise<string[]>;
}

export type Ending =
  { is: 'answered' | 'cut short' | 'paused' | 'out of turns' | 'out of time' } | { is: 'failed'; problem: string };

export interface LoopResult {
  ending: Ending;
  /** What the model said in its last turn. */
  text: string;
  messages: ModelMessage[];
  usage: Usage;
}
