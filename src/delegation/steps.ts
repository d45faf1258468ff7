import type { Chat } from '../../ports/chat.ts';
import { NO_USAGE } from '../agent/usage.ts';
import { plainText } from '../conversation/message.ts';
import type { Outbox } from '../conversation/outbox.ts';
import type { Steps } from '../runs/runner.ts';
import { showIn } from '../runs/slots.ts';
import { type CheckingParts, checkCandidates } from './checking.ts';
import { type CodingParts, runCoder } from './coding.ts';
import { decisionLine, orderCard } from './order-card.ts';
import { type PublishingParts, publish } from './publishing.ts';
import { isPublished, renderReceipt } from './receipt.ts';

export interface DelegationParts extends CodingParts, CheckingParts, PublishingParts {
  outbox: Outbox;
  chat: Pick<Chat, 'credit'>;
}

const INTERRUPTED = 'Beavers was restarted while the coder was working, and a coder runs only once. Please ask again.';

type DelegationSteps = Pick<Steps, 'decided' | 'approved' | 'coding' | 'checking' | 'publishing' | 'receipted'>;

/** From a person's decision to the receipt. */
export const delegationSteps = (parts: DelegationParts): DelegationSteps => ({
  async decided(run) {
    const { change, decision } = run.state;
    await showIn(parts.outbox, run, 'order', orderCard(run.id, change.proposal, decisionLine(decision)));
    if (decision.verdict !== 'approved') return { is: 'curating' };
    return { is: 'approved', change: { ...change, decision } };
  },

  approved: async ({ state }) => ({ is: 'coding', change: state.change }),

  async coding({ id, state: { change } }, { resumed, ...watch }) {
    const coded = resumed
      ? { work: { report: '', usage: NO_USAGE }, failure: INTERRUPTED }
      : await runCoder(parts, id, change.proposal, watch);
    if (watch.signal.aborted) await parts.staging.discard(id);
    if ('candidates' in coded) return { is: 'checking', change, ...coded };
    return { is: 'receipted', change, work: coded.work, receipt: { results: [], failure: coded.failure } };
  },

  async checking({ id, state: { change, work, candidates } }, watch) {
    const receipt = await checkCandidates(parts, candidates, change.proposal.branch, watch);
    if (watch.signal.aborted) await parts.staging.discard(id);
    return { is: 'publishing', change, work, receipt };
  },

  async publishing({ trigger, state }, { emit }) {
    const { name, url } = await parts.chat.credit(trigger);
    const credits = { requester: await parts.redactor.redact(name), url };
    return {
      ...state,
      is: 'receipted',
      receipt: await publish(parts, state.change.proposal, state.receipt, credits, emit),
    };
  },

  async receipted(run, { emit }) {
    const { change, receipt } = run.state;
    const message = renderReceipt(receipt, change.proposal.branch);
    await showIn(parts.outbox, run, 'receipt', message);
    emit({ type: 'receipt', text: plainText(message), published: isPublished(receipt) });
    await parts.staging.discard(run.id);
    return { ...run.state, is: 'reviewing' };
  },
});
