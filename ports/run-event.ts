import type { Button } from './message.ts';
import type { TokenCount } from './model.ts';
import type { Meter } from './spend.ts';

export type RunEvent =
  | { type: 'state'; state: string }
  | { type: 'turn'; model: string; tokens: TokenCount; cost: number | null; ms: number }
  | {
      type: 'turn-failure';
      model: string;
      cause: 'model_error' | 'spend_cap' | 'interrupted';
      message: string;
      ms: number;
    }
  /** Calls without an `id` end in the order in which they began. */
  | { type: 'tool-start'; id?: string; name: string; input: string }
  | { type: 'tool-end'; id?: string; name: string; ok: boolean; ms: number; error?: string }
  | { type: 'step'; text: string }
  | { type: 'decision'; digest: string; verdict: string; by: string }
  | { type: 'receipt'; text: string; published: boolean; failing: boolean; offer?: Button }
  | { type: 'failure'; message: string };

/** A run's line to what watches it. Whoever calls a model asks its `meter` first. */
export type Emit = ((event: RunEvent) => void) & { meter?: Meter };

export interface RecordedEvent {
  runId: string;
  at: number;
  event: RunEvent;
}
