import type { Chat } from '../../ports/chat.ts';
import type { ChatContext } from '../../ports/chat-context.ts';
import type { Clock } from '../../ports/clock.ts';
import type { Log } from '../../ports/log.ts';
import type { Emit } from '../../ports/run.ts';
import type { Trigger } from '../../ports/trigger.ts';
import { addUsage, footer } from '../agent/usage.ts';
import type { FrontAgent } from '../conversation/front-agent.ts';
import { line, plainText } from '../conversation/message.ts';
import type { Outbox } from '../conversation/outbox.ts';
import { orderCard } from '../delegation/order-card.ts';
import { renderReceipt } from '../delegation/receipt.ts';
import { clip } from '../reading/bounded.ts';
import { messageOf } from '../text.ts';
import type { Steps } from './runner.ts';
import { showIn } from './slots.ts';
import type { State } from './states.ts';

export interface AnswerParts {
  front: FrontAgent;
  chat: Pick<Chat, 'refusal'>;
  context: ChatContext;
  outbox: Outbox;
  clock: Clock;
  log: Log;
  curate(trigger: Trigger, emit: Emit): Promise<void>;
}

const MAX_RESTARTS = 10;
const CURATOR_ATTEMPTS = 3;
const REQUEST_CHARACTERS = 100_000;

function failure(slot: State<'answered'>['slot'], message: string, emit: Emit): State<'answered'> {
  emit({ type: 'failure', message });
  return { is: 'answered', slot, reply: { blocks: [line(message)] }, failed: true };
}

type AnswerSteps = Pick<Steps, 'accepted' | 'answering' | 'proposed' | 'reviewing' | 'answered' | 'curating'>;

/** A reply is stored before it is shown, so a crash repeats the showing and never writes a second answer. */
export const answerSteps = ({ front, chat, context, outbox, clock, log, curate }: AnswerParts): AnswerSteps => ({
  accepted: async () => ({ is: 'answering', attempt: 1 }),

  async answering(run, { emit, resumed }) {
    const { trigger, state } = run;
    if (resumed) return { is: 'answering', attempt: state.attempt + 1 };
    if (state.attempt > MAX_RESTARTS)
      return failure('reply', 'Beavers kept restarting during this request. Please ask again.', emit);
    if (trigger.text.length > REQUEST_CHARACTERS) {
      return failure('reply', `This request is longer than ${REQUEST_CHARACTERS} characters. Please shorten it.`, emit);
    }
    try {
      const [refusal, conversation] = await Promise.all([chat.refusal(trigger), context.conversation(trigger)]);
      if (refusal) return failure('reply', refusal, emit);
      const { blocks, usage, problem, change } = await front.answer(run, conversation, emit);
      if (problem) emit({ type: 'failure', message: problem });
      const reply = { blocks, footer: footer(usage, clock.now() - run.createdAt) };
      return change
        ? { is: 'proposed', change, reply }
        : { is: 'answered', slot: 'reply', reply, failed: problem !== undefined };
    } catch (error) {
      return failure('reply', `I could not answer. ${messageOf(error)}`, emit);
    }
  },

  async proposed(run) {
    const { change, reply } = run.state;
    await showIn(outbox, run, 'reply', reply);
    await showIn(outbox, run, 'order', orderCard(run.id, change.proposal));
    return { is: 'waiting', change };
  },

  async reviewing(run, { emit }) {
    const { change, receipt, work } = run.state;
    const outcome = {
      receipt: plainText(renderReceipt(receipt, change.proposal.branch)),
      report: clip(work.report, 3000),
    };
    try {
      const { blocks, usage, problem } = await front.review(run, change, outcome, emit);
      const lead = problem ? [line('The receipt stands, but I have not reviewed the change.')] : [];
      const spent = footer(addUsage(work.usage, usage), clock.now() - change.decision.at);
      return { is: 'answered', slot: 'review', reply: { blocks: [...lead, ...blocks], footer: spent }, failed: false };
    } catch (error) {
      return failure('review', `The receipt stands, but I could not review the change. ${messageOf(error)}`, emit);
    }
  },

  async answered(run) {
    await showIn(outbox, run, run.state.slot, run.state.reply);
    return { is: run.state.failed ? 'done' : 'curating' };
  },

  async curating(run, { emit, attempt }) {
    await curate(run.trigger, emit).catch((error) => {
      if (attempt < CURATOR_ATTEMPTS) throw error;
      log.warn('The curator gave up, so nothing from this request is remembered', error);
    });
    return { is: 'done' };
  },
});
