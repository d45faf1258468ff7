import type { Decision, RunState } from '../../ports/run.ts';

export type StateName = RunState['is'];
export type State<Name extends StateName> = Extract<RunState, { is: Name }>;
export type QueueName = 'answers' | 'notices' | 'changes' | 'curation';

/** Where each state's work is done, and which states may follow it. A state with no queue holds no worker. */
export const STATES = {
  accepted: { queue: 'answers', next: ['answering'] },
  answering: { queue: 'answers', next: ['answering', 'answered', 'proposed'] },
  // A press can arrive before the card's posting is recorded.
  proposed: { queue: 'answers', next: ['waiting', 'decided'] },
  waiting: { queue: undefined, next: ['decided'] },
  decided: { queue: 'notices', next: ['approved', 'curating'] },
  approved: { queue: 'changes', next: ['coding'] },
  coding: { queue: 'changes', next: ['checking', 'receipted'] },
  checking: { queue: 'changes', next: ['publishing'] },
  publishing: { queue: 'changes', next: ['receipted'] },
  receipted: { queue: 'notices', next: ['reviewing'] },
  reviewing: { queue: 'answers', next: ['answered'] },
  answered: { queue: 'answers', next: ['curating', 'done'] },
  curating: { queue: 'curation', next: ['done'] },
  done: { queue: undefined, next: [] },
} as const satisfies Record<StateName, { queue: QueueName | undefined; next: readonly StateName[] }>;

export const mayFollow = (from: StateName, to: StateName): boolean =>
  (STATES[from].next as readonly StateName[]).includes(to);

export interface Verdict {
  approve: boolean;
  digest: string;
  by: string;
  mayApprove: boolean;
  at: number;
}

/** The only way to the `decided` state, and so to a coder. Returns that state, or what to tell the person who pressed. */
export function decide(state: RunState, { approve, digest, by, mayApprove, at }: Verdict): State<'decided'> | string {
  if (!mayApprove) return 'Only the owner and the approvers listed in beavers.toml can approve or reject a work order.';
  if (state.is !== 'proposed' && state.is !== 'waiting') return 'This work order has already been decided.';
  const { change } = state;
  if (change.proposal.digest !== digest) return 'This card does not match the work order that is waiting.';
  const approval = at > change.proposal.expiresAt ? 'expired' : 'approved';
  const decision: Decision = { verdict: approve ? approval : 'rejected', by, at };
  return { is: 'decided', change, decision };
}
