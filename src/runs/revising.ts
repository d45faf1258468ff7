import type { Proposal } from '../../ports/change.ts';
import type { Run, RunState, RunStore } from '../../ports/run.ts';
import type { Trigger } from '../../ports/trigger.ts';
import { line } from '../conversation/message.ts';
import type { Situation, UnderWay } from '../conversation/situation.ts';
import { mayExist } from '../delegation/gates/verdict.ts';
import { orderCard } from '../delegation/order/order-card.ts';
import type { Runner } from './runner.ts';
import { pendingIn } from './states.ts';

const UNANSWERED: RunState['is'][] = ['accepted', 'answering', 'steering', 'proposed'];

const inThreadOf = (run: Run, reply: Trigger) => run.trigger.destination.thread === reply.destination.thread;

/** Its requester may, and so may those who could reject it by name. */
export const mayRevise = (run: Run, reply: Trigger, approvers: readonly string[]): boolean =>
  (run.state.is === 'waiting' || run.state.is === 'proposed') &&
  inThreadOf(run, reply) &&
  reply.authority === 'propose' &&
  (reply.actor === run.trigger.actor || approvers.includes(reply.actor));

const RUNNING: RunState['is'][] = ['approved', 'coding', 'checking', 'repairing', 'publishing'];

const shareRepository = (one: Proposal, other: Proposal) =>
  one.targets.some(({ repository }) => other.targets.some((target) => target.repository.name === repository.name));

function underWayIn({ state }: Run): UnderWay[] {
  if (state.is === 'kept')
    return state.kept.receipt.results.filter(mayExist).map(({ target }) => ({ target, is: 'partly published' }));
  if (!RUNNING.includes(state.is) || !('change' in state)) return [];
  return state.change.proposal.targets.map((target) => ({ target, is: 'running' }));
}

/** What earlier runs have left open in this one's thread, and which of them a proposal from it would replace. */
export async function situationOf(runs: RunStore, run: Run, approvers: readonly string[]) {
  const beside = (await runs.unfinishedBeside(run.trigger)).filter((each) => inThreadOf(each, run.trigger));
  const waiting = beside.findLast((each) => each.createdAt < run.createdAt && mayRevise(each, run.trigger, approvers));
  const earlier = waiting && pendingIn(waiting.state)?.proposal;
  const situation: Situation = { waiting: earlier?.order, underWay: beside.flatMap(underWayIn) };
  const revisedBy = (proposal: Proposal) =>
    earlier && (waiting.trigger.actor === run.trigger.actor || shareRepository(earlier, proposal))
      ? waiting.id
      : undefined;
  return { situation, revisedBy };
}

/** Withheld work gives way once its thread has published to the same repository, or pressing it would make a second. */
export async function retireKeptWork(
  runs: RunStore,
  runner: Runner,
  run: Run,
  proposal: Proposal,
  at: number,
): Promise<void> {
  for (const each of await runs.unfinishedBeside(run.trigger)) {
    const { state } = each;
    if (state.is !== 'kept' || !inThreadOf(each, run.trigger) || each.createdAt >= run.createdAt) continue;
    if (state.kept.receipt.results.some(mayExist) || !shareRepository(state.kept.change.proposal, proposal)) continue;
    await runner.redirect(each, {
      is: 'released',
      kept: state.kept,
      decision: { verdict: 'replaced', by: run.trigger.actor, at },
    });
  }
}

/** While a reply that could revise it is being answered, an order must not be approved. */
export async function isBeingRevised(runs: RunStore, run: Run, approvers: readonly string[]): Promise<boolean> {
  return (await runs.unfinishedBeside(run.trigger)).some(
    ({ state, trigger, createdAt }) =>
      createdAt > run.createdAt && UNANSWERED.includes(state.is) && mayRevise(run, trigger, approvers),
  );
}

export async function voidOrder(runs: RunStore, runner: Runner, runId: string | undefined, why: string): Promise<void> {
  const run = runId === undefined ? undefined : await runs.get(runId);
  if (run?.state.is !== 'waiting') return;
  const order = orderCard(run.id, run.state.change.proposal, line(`Void: ${why}.`));
  await runner.redirect(run, { is: 'closing', messages: { order } });
}
