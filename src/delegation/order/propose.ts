import { hash } from 'node:crypto';
import type { OrderItem, Proposal, Receipt, Target, WorkOrder } from '../../../ports/change.ts';
import type { Clock } from '../../../ports/clock.ts';
import type { Reading } from '../../reading/reading.ts';
import type { Redactor } from '../../secrets/redactor.ts';
import { baseCommitOf } from '../base.ts';
import { APPROVAL_MS } from './approval.ts';
import { activeMarkup } from './issue-markup.ts';

export interface ProposeParts {
  runId: string;
  reading: Reading;
  redactor: Redactor;
  clock: Clock;
  /** The receipts in this thread whose publishing can still be finished. */
  unfinished: Receipt[];
}

/** Settles what an order leaves open. Rejects, in words for the model, an order that must not be shown for approval. */
export async function propose(order: WorkOrder, parts: ProposeParts): Promise<Proposal> {
  const { runId, reading, redactor, clock } = parts;
  const words = [order.summary, order.links, order.stopAt, ...order.repos.flatMap(({ task, title }) => [task, title])];
  const [secret] = await redactor.find(words.join('\n'));
  if (secret) throw new Error(`The order holds ${secret.kind}, and its text gets published. Take that out.`);

  const targets = await Promise.all(order.repos.map((item) => targetOf(order, item, reading)));
  if (new Set(targets.map(({ repository }) => repository.name)).size < targets.length) {
    throw new Error('List each repository once, with its whole task.');
  }
  if (new Set(targets.map(({ repository }) => repository.kind === 'hosted' && !repository.private)).size > 1) {
    throw new Error(
      'One order cannot mix public and private repositories, since private code could reach a public one.',
    );
  }
  refuseRepeats(targets, parts.unfinished);
  for (const [index, target] of targets.entries()) {
    while (targets.slice(0, index).some(({ folder }) => folder === target.folder)) target.folder += `-${index + 1}`;
  }

  const slug = (order.summary.toLowerCase().match(/[a-z0-9]+/g) ?? ['change']).slice(0, 6).join('-').slice(0, 40);
  const branch = `beavers/${slug}-${runId.slice(0, 8)}`;
  const digest = hash('sha256', JSON.stringify({ order, targets, branch }));
  return { order, targets, branch, digest, expiresAt: clock.now() + APPROVAL_MS };
}

function refuseRepeats(targets: Target[], unfinished: Receipt[]): void {
  const begun = unfinished
    .flatMap(({ results }) => results)
    .filter(({ outcome }) => ['published', 'interrupted'].includes(outcome.is));
  const repeat = targets.find(({ repository, item }) =>
    begun.some(({ target }) => target.repository.name === repository.name && target.item.output === item.output),
  );
  if (!repeat) return;
  throw new Error(
    `An earlier order here is partly published, and this one would make its result in ${repeat.repository.name} twice. Tell the requester to press Retry on its receipt, or Discard before asking anew.`,
  );
}

async function targetOf(order: WorkOrder, item: OrderItem, reading: Reading): Promise<Target> {
  const repository = await reading.repository(item.repo);
  const folder = (repository.name.split('/').at(-1) ?? '').replace(/[^\w.-]|^[.-]/g, '_');
  if (item.output === 'issue') {
    if (repository.kind === 'folder') throw new Error(`${repository.name} is a local folder, so it has no issues.`);
    const markup = activeMarkup(item.title ?? order.summary, item.task);
    if (markup) throw new Error(`The issue holds ${markup}. Take it out, or put it in backticks in the text.`);
    return { item, repository, base: repository.defaultBranch, folder };
  }
  const snapshot = await reading.snapshot(item.repo);
  const base = item.base?.trim() || snapshot.defaultBranch;
  if (!(await baseCommitOf(snapshot, base))) {
    throw new Error(
      `${repository.name} has no branch "${base}" with commits. Its default is ${snapshot.defaultBranch}.`,
    );
  }
  return { item, repository, base, folder };
}
