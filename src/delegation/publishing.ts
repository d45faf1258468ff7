import pRetry from 'p-retry';
import type { Candidate, Commit, Outcome, Proposal, Receipt, Result } from '../../ports/change.ts';
import type { Effects } from '../../ports/effects.ts';
import type { NewPullRequest, Publisher } from '../../ports/publisher.ts';
import type { Emit } from '../../ports/run.ts';
import { messageOf, shortCommit } from '../text.ts';
import { type Credits, pullRequestText } from './pull-request-text.ts';

export interface PublishingParts {
  publisher: Publisher;
  effects: Effects;
}

// Every retry looks before it acts, so a reply that was lost creates nothing twice.
const patiently = <T>(work: () => Promise<T>) => pRetry(work, { retries: 2, minTimeout: 300 });

/** Publishes what the checks marked ready, in order, and stops at the first failure. Safe to run again after a crash. */
export async function publish(
  parts: PublishingParts,
  proposal: Proposal,
  checked: Receipt,
  credits: Omit<Credits, 'related'>,
  emit: Emit,
): Promise<Receipt> {
  const results: Result[] = [];
  const related: string[] = [];
  for (const { candidate, outcome } of checked.results) {
    if (outcome.is !== 'ready') {
      results.push({ candidate, outcome });
    } else if (results.some((earlier) => earlier.outcome.is === 'interrupted')) {
      results.push({ candidate, outcome: { ...outcome, is: 'withheld' } });
    } else {
      emit({ type: 'step', text: `Publishing to ${candidate.target.repository.name}` });
      const published = await publishOne(parts, proposal, candidate, outcome.commit, { ...credits, related });
      if (published.is === 'published' && published.pullRequest) related.push(published.pullRequest.url);
      results.push({ candidate, outcome: published });
    }
  }
  return { ...checked, results };
}

async function publishOne(
  parts: PublishingParts,
  { order, branch }: Proposal,
  { target, stage }: Candidate,
  commit: Commit,
  credits: Credits,
): Promise<Outcome> {
  const { branches, pullRequests } = parts.publisher;
  const { repository, base, item } = target;
  const pushedCommit = () => branches.readBack(repository, branch);
  try {
    await patiently(() =>
      parts.effects.once({
        key: `push:${stage}:${commit.id}`,
        perform: () => branches.push({ repository, stage, branch, commit: commit.id }).then(() => commit.id),
        lookUp: async () => ((await pushedCommit()) === commit.id ? commit.id : undefined),
      }),
    );
    if (repository.kind === 'folder')
      return { is: 'published', commit, mismatches: compareHead(await pushedCommit(), commit) };

    const draft = commit.tests.status === 'not verified';
    const request = { repo: repository.name, branch, base, draft, ...pullRequestText(order, item, commit, credits) };
    const number = await patiently(() => openOnce(parts, stage, request));
    const found = await patiently(() => pullRequests.readBack(repository.name, number)).catch((error) => {
      throw new Error(`Pull request #${number} was opened, but could not be read back. ${messageOf(error)}`);
    });
    const mismatches = [
      ...compareHead(found.head, commit),
      ...(found.base === base ? [] : [`its base is ${found.base}, not ${base}`]),
      ...(found.state === 'open' ? [] : [`it is ${found.state}`]),
      ...(draft && !found.draft ? ['it is not a draft'] : []),
    ];
    return { is: 'published', commit, pullRequest: { number, url: found.url, draft: found.draft }, mismatches };
  } catch (error) {
    const pushed = await pushedCommit().then(
      (id) => (id === commit.id ? 'yes' : 'no'),
      () => 'unknown' as const,
    );
    return { is: 'interrupted', commit, pushed, problem: messageOf(error) };
  }
}

async function openOnce(
  { publisher: { pullRequests }, effects }: PublishingParts,
  stage: string,
  request: NewPullRequest,
) {
  const lookUp = async () => (await pullRequests.find(request.repo, request.branch))?.toString();
  const perform = () =>
    pullRequests.open(request).then(String, async (error) => {
      // An error can arrive after the pull request was made.
      const found = await lookUp();
      if (found) return found;
      throw error;
    });
  return Number((await effects.once({ key: `pull-request:${stage}`, perform, lookUp })).result);
}

const compareHead = (found: string | undefined, { id }: Commit) =>
  found === id ? [] : [`its head is ${found ? shortCommit(found) : 'missing'}, not ${shortCommit(id)}`];
