import type { Decision, RunState } from '../../ports/run.ts';

export type StateName = RunState['is'];
export type State<Name extends StateName> = Extract<RunState, { is: Name }>;
export type QueueName = 'answers' | 'notices' | 'changes' | 'curation';

/**
 * Where each state's work is done, and which states may follow it. A state with no queue holds no worker.
 * A run can be stopped wherever `closing` may follow.
 */
export const STATES = {
  accepted: { queue: 'answers', next: ['answering', 'closing'] },
  answering: { queue: 'answers', next: ['answering', 'answered', 'proposed', 'closing'] },
  // A press can arrive before the card's posting is recorded.
  proposed: { queue: 'answers', next: ['waiting', 'decided', 'closing'] },
  waiting: { queue: undefined, next: ['decided', 'closing'] },
  decided: { queue: 'notices', next: ['approved', 'curating', 'closing'] },
  approved: { queue: 'changes', next: ['coding', 'closing'] },
  coding: { queue: 'changes', next: ['checking', 'receipted', 'closing'] },
  checking: { queue: 'changes', next: ['publishing', 'closing'] },
  publishing: { queue: 'changes', next: ['receipted'] },
  receipted: { queue: 'notices', next: ['reviewing'] },
  reviewing: { queue: 'answers', next: ['answered', 'closing'] },
  answered: { queue: 'answers', next: ['curating', 'done'] },
  curating: { queue: 'curation', next: ['done'] },
  // Behind the run that it steers. If its turn comes, that run ended without it, and it gets an answer of its own.
  steering: { queue: 'answers', next: ['absorbed', 'answering', 'closing'] },
  absorbed: { queue: 'notices', next: ['curating'] },
  helping: { queue: 'notices', next: ['done'] },
  closing: { queue: 'notices', next: ['done'] },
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
