import type { Run, RunState, RunStore } from '../../ports/run.ts';
import type { Trigger } from '../../ports/trigger.ts';
import { line } from '../conversation/message.ts';
import type { Situation } from '../conversation/situation.ts';
import { orderCard } from '../delegation/order/order-card.ts';
import type { Runner } from './runner.ts';

const UNANSWERED: RunState['is'][] = ['accepted', 'answering', 'steering', 'proposed'];

const inThreadOf = (run: Run, reply: Trigger) => run.trigger.destination.thread === reply.destination.thread;

/** Its requester may, and so may those who could reject it by name. */
export const mayRevise = (run: Run, reply: Trigger, approvers: readonly string[]): boolean =>
  (run.state.is === 'waiting' || run.state.is === 'proposed') &&
  inThreadOf(run, reply) &&
  reply.authority === 'propose' &&
  (reply.actor === run.trigger.actor || approvers.includes(reply.actor));

/** What earlier runs have left open in this one's thread. */
export async function situationOf(runs: RunStore, run: Run, approvers: readonly string[]) {
  const beside = await runs.unfinishedBeside(run.trigger);
  const waiting = beside.findLast((each) => each.createdAt < run.createdAt && mayRevise(each, run.trigger, approvers));
  const situation: Situation = {
    waiting: waiting && 'change' in waiting.state ? waiting.state.change.proposal.order : undefined,
    unfinished: beside.flatMap((each) =>
      each.state.is === 'kept' && inThreadOf(each, run.trigger) ? [each.state.kept.receipt] : [],
    ),
  };
  return { situation, revises: waiting?.id };
}

/** While a reply that could revise it is being answered, an order must not be approved. */
export async function isBeingRevised(runs: RunStore, run: Run, approvers: readonly string[]): Promise<boolean> {
  return (await runs.unfinishedBeside(run.trigger)).some(
    ({ state, trigger, createdAt }) =>
      createdAt > run.createdAt && UNANSWERED.includes(state.is) && mayRevise(run, trigger, approvers),
  );
}

export async function voidOrder(runs: RunStore, runner: Runner, runId: string | undefined): Promise<void> {
  const run = runId === undefined ? undefined : await runs.get(runId);
  if (run?.state.is !== 'waiting') return;
  const order = orderCard(run.id, run.state.change.proposal, line('Void: a revised order below replaces this one.'));
  await runner.redirect(run, { is: 'closing', messages: { order } });
}
