import type { Button } from './message.ts';
import type { TokenCount } from './model.ts';

export type RunEvent =
  | { type: 'state'; state: string }
  | { type: 'turn'; model: string; tokens: TokenCount; cost: number | null; ms: number }
  | { type: 'tool-start'; name: string; input: string }
  | { type: 'tool-end'; name: string; ok: boolean; ms: number }
  | { type: 'step'; text: string }
  | { type: 'decision'; digest: string; verdict: string; by: string }
  | { type: 'receipt'; text: string; published: boolean; failing: boolean; offer?: Button }
  | { type: 'failure'; message: string };

export type Emit = (event: RunEvent) => void;

export interface RecordedEvent {
  runId: string;
  at: number;
  event: RunEvent;
}
