import { hash } from 'node:crypto';
import type { OrderItem, Proposal, Target, WorkOrder } from '../../../ports/change.ts';
import type { Clock } from '../../../ports/clock.ts';
import type { UnderWay } from '../../conversation/situation.ts';
import { isPublic, type Reading } from '../../reading/reading.ts';
import type { RepositorySettings } from '../../repository-settings.ts';
import type { Redactor } from '../../secrets/redactor.ts';
import { baseCommitOf } from '../base.ts';
import { APPROVAL_MS } from './approval.ts';
import { type ExistingParts, existingFor } from './existing.ts';
import { activeMarkup } from './issue-markup.ts';
import { branchFor, titleFor } from './naming.ts';
import { folderOf } from './work-order.ts';

export interface ProposeParts extends ExistingParts {
  settingsFor(repo: string): RepositorySettings;
  /** What a failing CI job printed or a reviewer said, for an order that code wrote. */
  material?: string;
  runId: string;
  reading: Reading;
  redactor: Redactor;
  clock: Clock;
  underWay: UnderWay[];
}

/** Settles what an order leaves open. Rejects, in words for the model, an order that must not be shown for approval. */
export async function propose(order: WorkOrder, parts: ProposeParts): Promise<Proposal> {
  const { runId, redactor, clock } = parts;
  const words = [order.summary, order.links, order.stopAt, ...order.repos.flatMap(({ task, title }) => [task, title])];
  const [secret] = await redactor.find(words.join('\n'));
  if (secret) throw new Error(`The order holds ${secret.kind}, and its text gets published. Take that out.`);

  const targets = await Promise.all(order.repos.map((item) => targetOf(order, item, parts)));
  if (new Set(targets.map(({ repository }) => repository.name)).size < targets.length) {
    throw new Error('List each repository once, with its whole task.');
  }
  if (new Set(targets.map(({ repository }) => isPublic(repository))).size > 1) {
    throw new Error(
      'One order cannot mix public and private repositories, since private code could reach a public one.',
    );
  }
  if (new Set(targets.flatMap(({ existing }) => existing?.author ?? [])).size > 1) {
    throw new Error(
      'These pull requests have different authors, and one person approves an order. Make an order for each.',
    );
  }
  refuseRepeats(targets, parts.underWay);
  for (const [index, target] of targets.entries()) {
    while (targets.slice(0, index).some(({ folder }) => folder === target.folder)) target.folder += `-${index + 1}`;
  }

  const readPrivately = targets.some(({ repository }) => isPublic(repository)) ? await parts.reading.privateOnes() : [];
  const digest = hash('sha256', JSON.stringify({ order, targets, runId }));
  return { order, targets, readPrivately, digest, expiresAt: clock.now() + APPROVAL_MS };
}

function refuseRepeats(targets: Target[], underWay: UnderWay[]): void {
  for (const { repository, item } of targets) {
    const earlier = underWay.find(
      ({ target }) => target.repository.name === repository.name && target.item.output === item.output,
    );
    if (!earlier || (earlier.is === 'running' && (item.pullRequest === 'new' || item.output === 'issue'))) continue;
    throw new Error(
      earlier.is === 'running'
        ? `An order for ${repository.name} is still running here. Tell the requester to ask again after its receipt, or to stop it.`
        : `An earlier order here is partly published, and this one would make its result in ${repository.name} twice. Tell the requester to press Retry on its receipt, or Discard before asking anew.`,
    );
  }
}

async function targetOf(order: WorkOrder, item: OrderItem, parts: ProposeParts): Promise<Target> {
  const { reading, runId, people, trigger, material: log } = parts;
  const repository = await reading.repository(item.repo);
  const known = { item, repository, folder: folderOf(repository) };
  const summary = item.title ?? order.summary;
  if (repository.kind === 'folder' && (item.output === 'issue' || typeof item.pullRequest === 'number')) {
    throw new Error(`${repository.name} is a local folder, so it has no issues or pull requests.`);
  }
  if (item.output === 'issue') {
    const markup = activeMarkup(summary, item.task);
    if (markup) throw new Error(`The issue holds ${markup}. Take it out, or put it in backticks in the text.`);
    return { ...known, base: '', branch: '', title: summary };
  }

  const [snapshot, found] = await Promise.all([
    reading.snapshot(item.repo),
    repository.kind === 'hosted' ? existingFor(parts, item, repository) : undefined,
  ]);
  if (item.mergeBase && !found) throw new Error('mergeBase needs the number of an open pull request.');
  const base = found?.base ?? (item.base?.trim() || snapshot.defaultBranch);
  if (!(await baseCommitOf(snapshot, base))) {
    throw new Error(
      `${repository.name} has no branch "${base}" with commits. Its default is ${snapshot.defaultBranch}.`,
    );
  }
  const settings = parts.settingsFor(repository.name);
  const naming = { summary, runId, login: people.loginOf(trigger.actor) };
  const branch = branchFor(settings, naming, [...snapshot.branches.keys()]);
  return { ...known, base, branch, title: titleFor(settings, naming), existing: found?.existing, log };
}
