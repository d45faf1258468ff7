import type { Proposal, Target } from '../../ports/change.ts';
import type { Chat } from '../../ports/chat.ts';
import type { Clock } from '../../ports/clock.ts';
import type { Log } from '../../ports/log.ts';
import type { PullRequestLog } from '../../ports/pull-request-log.ts';
import type { Decision, KeptWork, Run, RunStore } from '../../ports/run.ts';
import type { Sandboxes } from '../../ports/sandbox.ts';
import type { Trigger } from '../../ports/trigger.ts';
import { NO_USAGE } from '../agent/usage.ts';
import { line, person, plainText } from '../conversation/message.ts';
import type { Outbox } from '../conversation/outbox.ts';
import type { Catalog } from '../reading/catalog.ts';
import { retireKeptWork } from '../runs/revising.ts';
import type { Runner, Steps } from '../runs/runner.ts';
import { showIn } from '../runs/slots.ts';
import { failuresOf, hasKeptWork, mayExist, released, withdrawn } from './gates/verdict.ts';
import { APPROVAL_MS, whyDelisted } from './order/approval.ts';
import { decisionLine, orderCard } from './order/order-card.ts';
import type { People } from './order/people.ts';
import { needsCoder } from './order/work-order.ts';
import type { PublishingParts } from './publishing/once.ts';
import { publish } from './publishing/publish.ts';
import { recordPublications } from './publishing/record.ts';
import { isPublished, offerFor, renderReceipt } from './receipt/receipt.ts';

export interface DelegationParts extends PublishingParts {
  outbox: Outbox;
  chat: Pick<Chat, 'credit'>;
  runs: RunStore;
  runner: Runner;
  catalogFor(trigger: Trigger): Catalog;
  sandboxes: Pick<Sandboxes, 'reap'>;
  people: People;
  pullRequestLog: PullRequestLog;
  clock: Clock;
  log: Log;
}

/** From the time of the order. Git may prune what a stage borrows from its mirror after two weeks. */
export const KEPT_MS = 7 * APPROVAL_MS;
const KEPT = '-kept';
const NO_WORK = { report: '', usage: NO_USAGE };

/** Kept work, and what is kept of that in turn, share the stages of the run that made the commits. */
const stagesOf = ({ id }: Run) => id.replaceAll(KEPT, '');
const involvesCoder = ({ targets }: Proposal) => targets.some(needsCoder);

function releaseLine({ verdict, by }: Decision) {
  if (verdict === 'expired') return line('What was not published was kept for a week, and is now discarded.');
  if (verdict === 'replaced') return line('A later order here was published in its place, so this work is discarded.');
  if (verdict === 'rejected') return line('What was not published was discarded by ', person(by), '.');
  return line('Taken further by ', person(by), '. A newer receipt follows.');
}

type DelegationSteps = Pick<Steps, 'decided' | 'publishing' | 'receipted' | 'released'>;

/** The steps between a person's decision and the receipt that need no sandbox. */
export const delegationSteps = (parts: DelegationParts): DelegationSteps => ({
  async decided(run) {
    const { decision } = run.state;
    const change = { ...run.state.change, decision };
    await showIn(parts.outbox, run, 'order', orderCard(run.id, change.proposal, decisionLine(decision)));
    if (decision.verdict !== 'approved') return { is: 'curating' };
    if (involvesCoder(change.proposal)) return { is: 'approved', change };
    const results = change.proposal.targets.map((target) => ({ target, outcome: { is: 'ready' } as const }));
    return { is: 'publishing', change, work: NO_WORK, receipt: { results } };
  },

  async publishing(run, { emit }) {
    const { trigger, state } = run;
    const { proposal } = state.change;
    const delisted = whyDelisted(parts.catalogFor(trigger), proposal.targets);
    if (delisted) return { ...state, is: 'receipted', receipt: withdrawn(state.receipt, delisted) };

    const { name, url } = await parts.chat.credit(trigger);
    const credits = async ({ repository }: Target) => ({
      requester: await parts.redactor.redact(name),
      url,
      login: (await parts.people.creditedIn(trigger.actor, repository))?.login,
    });
    const receipt = await publish(parts, proposal, state.receipt, credits, emit);
    await recordPublications(parts, trigger, receipt);
    if (receipt.results.some(mayExist))
      await retireKeptWork(parts.runs, parts.runner, run, proposal, parts.clock.now());
    return { ...state, is: 'receipted', receipt };
  },

  async receipted(run, { emit }) {
    const { change, receipt } = run.state;
    const { digest, expiresAt } = change.proposal;
    const message = renderReceipt(receipt);
    const kept = { change, receipt, shownBy: run.id, expiresAt: expiresAt - APPROVAL_MS + KEPT_MS };
    const keeper = hasKeptWork(receipt) ? await keep(parts.runs, run, kept) : undefined;
    const buttons = keeper && offerFor(receipt, `${keeper.id} ${digest}`);
    // After a crash here, a button may already have been pressed, and must not come back.
    if (!keeper || keeper.state.is === 'kept') await showIn(parts.outbox, run, 'receipt', { ...message, buttons });
    emit({
      type: 'receipt',
      text: plainText(message),
      published: isPublished(receipt),
      failing: receipt.results.some(({ commit }) => failuresOf(commit).length > 0),
      offer: buttons?.[0],
    });
    if (!keeper) await parts.staging.discard(stagesOf(run));
    if (!involvesCoder(change.proposal)) return { is: 'curating' };
    parts.sandboxes.reap().catch((error) => parts.log.warn('Old sandboxes were not cleared away', error));
    return { ...run.state, is: 'reviewing' };
  },

  async released(run) {
    const { kept, decision } = run.state;
    const { title, blocks } = renderReceipt(kept.receipt);
    await showIn(parts.outbox, { ...run, id: kept.shownBy }, 'receipt', {
      title,
      blocks: [...blocks, releaseLine(decision)],
    });
    if (decision.verdict !== 'approved') {
      await parts.staging.discard(stagesOf(run));
      return { is: 'done' };
    }
    const receipt = released(kept.receipt, decision.by);
    return { is: 'publishing', change: { ...kept.change, decision }, work: NO_WORK, receipt };
  },
});

/** Safe to repeat. Returns the keeping run as it is now. */
async function keep(runs: RunStore, { id, trigger, createdAt }: Run, kept: KeptWork): Promise<Run | undefined> {
  const keeper = { id: id + KEPT, trigger: { ...trigger, key: trigger.key + KEPT }, createdAt };
  await runs.create({ ...keeper, state: { is: 'kept', kept }, version: 0, admitted: false });
  return runs.get(keeper.id);
}
