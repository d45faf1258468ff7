import type { Decision, RunState } from '../../ports/run.ts';

export type StateName = RunState['is'];
export type State<Name extends StateName> = Extract<RunState, { is: Name }>;
export type QueueName = 'answers' | 'notices' | 'changes' | 'curation' | 'unattended';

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
  // An order of issues alone has no commits to check.
  decided: { queue: 'notices', next: ['approved', 'publishing', 'curating', 'closing'] },
  approved: { queue: 'changes', next: ['coding', 'closing'] },
  coding: { queue: 'changes', next: ['checking', 'receipted', 'closing'] },
  checking: { queue: 'changes', next: ['repairing', 'publishing', 'closing'] },
  repairing: { queue: 'changes', next: ['checking', 'publishing', 'closing'] },
  publishing: { queue: 'notices', next: ['receipted'] },
  receipted: { queue: 'notices', next: ['reviewing', 'curating'] },
  kept: { queue: undefined, next: ['released'] },
  released: { queue: 'notices', next: ['publishing', 'done'] },
  reviewing: { queue: 'answers', next: ['answered', 'closing'] },
  answered: { queue: 'answers', next: ['curating', 'done'] },
  curating: { queue: 'curation', next: ['telling', 'done'] },
  offering: { queue: 'notices', next: ['offered', 'chosen'] },
  offered: { queue: undefined, next: ['chosen'] },
  chosen: { queue: 'notices', next: ['telling'] },
  telling: { queue: 'notices', next: ['done'] },
  // A report that another has taken into its batch is done at once.
  due: { queue: 'unattended', next: ['due', 'delivering', 'dead', 'done'] },
  delivering: { queue: 'unattended', next: ['dead', 'done'] },
  dead: { queue: undefined, next: ['due', 'delivering', 'done'] },
  // Behind the run that it steers. If its turn comes, that run ended without it, and it gets an answer of its own.
  steering: { queue: 'answers', next: ['absorbed', 'answering', 'closing'] },
  absorbed: { queue: 'notices', next: ['curating'] },
  helping: { queue: 'notices', next: ['done'] },
  closing: { queue: 'notices', next: ['done'] },
  done: { queue: undefined, next: [] },
} as const satisfies Record<StateName, { queue: QueueName | undefined; next: readonly StateName[] }>;

/** A terminal's runs end with it, and are no server's to pick up. */
export const SERVED_ORIGINS = ['slack', 'api', 'event'] as const;

export const mayFollow = (from: StateName, to: StateName): boolean =>
  (STATES[from].next as readonly StateName[]).includes(to);

export interface Verdict {
  approve: boolean;
  digest: string;
  by: string;
  at: number;
  /** Why this person may not decide, if they may not. */
  obstacle: string | undefined;
}

export const NOT_WAITING = 'This has already been decided, or a revised order has replaced it.';

/** What a person can decide on in this state, and until when. */
export function pendingIn(state: RunState) {
  if (state.is === 'kept') {
    const { kept } = state;
    const next = (decision: Decision): State<'released'> => ({ is: 'released', kept, decision });
    return { proposal: kept.change.proposal, expiresAt: kept.expiresAt, next };
  }
  if (state.is !== 'proposed' && state.is !== 'waiting') return undefined;
  const { change } = state;
  const next = (decision: Decision): State<'decided'> => ({ is: 'decided', change, decision });
  return { proposal: change.proposal, expiresAt: change.proposal.expiresAt, next };
}

/** What a press leads to: the next state, or what to tell the person who pressed. */
export function decide(state: RunState, verdict: Verdict): State<'decided' | 'released'> | string {
  const { approve, digest, by, at, obstacle } = verdict;
  const pending = pendingIn(state);
  if (!pending) return NOT_WAITING;
  if (obstacle) return obstacle;
  if (pending.proposal.digest !== digest) return 'This card does not match the work order that is waiting.';
  const approval = at > pending.expiresAt ? 'expired' : 'approved';
  return pending.next({ verdict: approve ? approval : 'rejected', by, at });
}

export function expired(state: RunState, at: number): State<'decided' | 'released' | 'chosen'> | undefined {
  const decision = { verdict: 'expired', by: '', at } as const;
  if (state.is === 'offered' && at > state.expiresAt) return { is: 'chosen', offer: state.offer, decision };
  const pending = pendingIn(state);
  return pending && at > pending.expiresAt ? pending.next(decision) : undefined;
}
