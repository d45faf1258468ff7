import type { Proposal } from '../../ports/change.ts';
import type { ChatContext } from '../../ports/chat-context.ts';
import type { Clock } from '../../ports/clock.ts';
import type { Run, RunStore } from '../../ports/run.ts';
import type { Emit } from '../../ports/run-event.ts';
import { addUsage, footer } from '../agent/usage.ts';
import type { FrontAgent } from '../conversation/front-agent.ts';
import { line, plainText } from '../conversation/message.ts';
import type { Outbox } from '../conversation/outbox.ts';
import { headOf } from '../delegation/gates/verdict.ts';
import type { Approvals } from '../delegation/order/approval.ts';
import { orderCard } from '../delegation/order/order-card.ts';
import { renderReceipt } from '../delegation/receipt/receipt.ts';
import { clip, messageOf } from '../text.ts';
import { makeOffers } from './offers.ts';
import type { ProgressBoard } from './progress.ts';
import { situationOf, voidOrder } from './revising.ts';
import type { Runner, StepContext, Steps } from './runner.ts';
import { showIn } from './slots.ts';
import type { State } from './states.ts';
import { settleSteering, steeringOf } from './steering.ts';

export interface AnswerParts {
  front: FrontAgent;
  context: ChatContext;
  outbox: Outbox;
  board: ProgressBoard;
  runs: RunStore;
  runner: Runner;
  clock: Clock;
  approvers: readonly string[];
  approvals: Approvals;
  /** Starts the order's sandbox while it waits. */
  standBy(runId: string, proposal: Proposal): void;
  refusal(run: Run): Promise<string | undefined>;
}

const MAX_RESTARTS = 10;

function failure(slot: State<'answered'>['slot'], message: string, emit: Emit): State<'answered'> {
  emit({ type: 'failure', message });
  return { is: 'answered', slot, reply: { blocks: [line(message)] }, failed: true, steeredBy: [] };
}

type AnswerSteps = Pick<Steps, 'accepted' | 'answering' | 'proposed' | 'reviewing' | 'answered'>;

/** A reply is stored before it is shown, so a crash repeats the showing and never writes a second answer. */
export function answerSteps(parts: AnswerParts): AnswerSteps {
  const { front, context, outbox, board, runs, runner, clock } = parts;
  const { refusal, approvers, approvals, standBy } = parts;

  const supervise = (run: Run, { emit, signal }: StepContext) => ({
    emit,
    signal,
    onDraft: (text: string) => board.draft(run, text),
  });

  async function answer(run: Run, step: StepContext): Promise<State<'answered' | 'proposed'>> {
    const refused = await refusal(run);
    if (refused) return failure('reply', refused, step.emit);
    const { take, taken } = steeringOf(runs, run);
    const takeReplies = async () => Promise.all((await take()).map(context.wordsOf));
    const supervision = { ...supervise(run, step), takeReplies };
    const { situation, revisedBy } = await situationOf(runs, run, approvers);
    const conversation = await context.conversation(run.trigger);
    const { blocks, usage, problem, change, offers } = await front.answer(run, conversation, situation, supervision);
    if (problem) step.emit({ type: 'failure', message: problem });
    const shown = {
      reply: { blocks, footer: footer(usage, clock.now() - run.createdAt) },
      steeredBy: problem ? [] : taken,
      offers: problem ? [] : offers,
    };
    return change
      ? { is: 'proposed', change, revises: revisedBy(change.proposal), ...shown }
      : { is: 'answered', slot: 'reply', failed: problem !== undefined, ...shown };
  }

  async function review(run: Run<State<'reviewing'>>, step: StepContext): Promise<State<'answered'>> {
    const { change, receipt, work } = run.state;
    const outcome = {
      receipt: plainText(renderReceipt(receipt)),
      report: clip(work.report, 3000),
      commits: receipt.results.flatMap(({ commit, outcome }) => (commit ? headOf(commit, outcome) : [])),
    };
    const { blocks, usage, problem, offers } = await front.review(run, change, outcome, supervise(run, step));
    const lead = problem ? [line('The receipt stands, but I have not reviewed the change.')] : [];
    const reply = {
      blocks: [...lead, ...blocks],
      footer: footer(addUsage(work.usage, usage), clock.now() - change.decision.at),
    };
    return { is: 'answered', slot: 'review', reply, failed: false, steeredBy: [], offers };
  }

  return {
    accepted: async () => ({ is: 'answering', attempt: 1 }),

    async answering(run, step) {
      const { attempt } = run.state;
      // A job that failed, as on a full disk, comes back as a later attempt, and that was no restart.
      if (step.resumed) return { is: 'answering', attempt: attempt + Number(step.attempt === 1) };
      if (attempt > MAX_RESTARTS)
        return failure('reply', 'Beavers kept restarting during this request. Please ask again.', step.emit);
      return answer(run, step).catch((error) =>
        failure('reply', `I could not answer (${messageOf(error)}). Please ask again.`, step.emit),
      );
    },

    async proposed(run, { emit, signal }) {
      const { change, reply, steeredBy, revises } = run.state;
      await voidOrder(runs, runner, revises, 'a revised order below replaces this one');
      signal.throwIfAborted();
      standBy(run.id, change.proposal);
      await settleSteering(runs, runner, steeredBy);
      await showIn(outbox, run, 'reply', reply);
      await makeOffers(parts, run, run.state.offers);
      if (await approvals.isWaived(run.trigger, change.proposal)) {
        emit({ type: 'decision', digest: change.proposal.digest, verdict: 'waived', by: run.trigger.actor });
        return {
          is: 'decided',
          change,
          decision: { verdict: 'approved', by: run.trigger.actor, at: clock.now(), waived: true },
        };
      }
      // Stopped meanwhile, it must not get its buttons back.
      signal.throwIfAborted();
      await showIn(outbox, run, 'order', orderCard(run.id, change.proposal));
      return { is: 'waiting', change };
    },

    reviewing: (run, step) =>
      review(run, step).catch((error) =>
        failure('review', `The receipt stands, but I could not review the change. ${messageOf(error)}`, step.emit),
      ),

    async answered(run) {
      const { slot, reply, failed, steeredBy } = run.state;
      await settleSteering(runs, runner, steeredBy);
      await showIn(outbox, run, slot, reply);
      await makeOffers(parts, run, run.state.offers);
      return { is: failed ? 'done' : 'curating' };
    },
  };
}
