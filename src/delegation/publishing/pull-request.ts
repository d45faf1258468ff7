import type { Commit, ExistingPullRequest, Outcome, Proposal, Target } from '../../../ports/change.ts';
import type { PullRequestPublisher, Push } from '../../../ports/publisher.ts';
import { messageOf, shortCommit } from '../../text.ts';
import { branchOf } from '../order/work-order.ts';
import { certainty, openOnce, type PublishingParts, patiently, screened } from './once.ts';
import { type Credits, markerOf, pullRequestText } from './page-text.ts';
import { templateOf } from './template.ts';

interface Change {
  target: Target;
  commit: Commit;
  draft: boolean;
  credits: Credits;
}

const compareHead = (found: string | undefined, head: string) =>
  found === head ? [] : [`its head is ${found ? shortCommit(found) : 'missing'}, not ${shortCommit(head)}`];

const pushOf = ({ target, commit: { stage, id, start } }: Change): Push => ({
  ...{ stage, start, commit: id, repository: target.repository, branch: branchOf(target) },
  addsToBranch: target.existing !== undefined,
  changesCi: target.item.touches?.includes('ci') ?? false,
});

export async function publishCommit(parts: PublishingParts, proposal: Proposal, change: Change): Promise<Outcome> {
  const { branches, pullRequests } = parts.publisher;
  const { repository, existing } = change.target;
  const push = pushOf(change);
  let head: string | undefined;
  try {
    const perform = () => readyForCommits(pullRequests, change).then(() => branches.push(push));
    const effect = { key: `push:${push.stage}:${push.commit}`, perform, lookUp: () => branches.find(push) };
    head = (await patiently(() => parts.effects.once(effect))).result;
    if (repository.kind === 'hosted') return await announce(parts, proposal, change, head);
    return { is: 'published', head, mismatches: compareHead(await branches.readBack(repository, push.branch), head) };
  } catch (error) {
    const problem = messageOf(error);
    if (head) {
      const mayBeOpen = repository.kind === 'hosted' && !existing;
      const opened = mayBeOpen ? await certainty(findOpened(pullRequests, change.target, head)) : 'no';
      return { is: 'interrupted', pushed: 'yes', opened, problem };
    }
    const pushed = await certainty(branches.find(push));
    if (pushed !== 'no' || !existing) return { is: 'interrupted', pushed, opened: 'no', problem };
    return afterFailedPush(pullRequests, change, existing, problem);
  }
}

/** Puts a pull request back as it was. One that has moved on can never take these commits, so no retry is offered. */
async function afterFailedPush(
  pullRequests: PullRequestPublisher,
  { target, commit, draft }: Change,
  existing: ExistingPullRequest,
  problem: string,
): Promise<Outcome> {
  const repo = target.repository.name;
  const found = await pullRequests.readBack(repo, existing.number).catch(() => undefined);
  const undoing =
    draft && !existing.draft && found?.draft ? pullRequests.setDraft(repo, existing.number, false) : undefined;
  const left = await undoing?.then(
    () => '',
    () => ' It was made a draft, and could not be marked ready again.',
  );
  const said = problem + (left ?? '');
  if (found && (found.state !== 'open' || found.head !== commit.start)) return { is: 'refused', reasons: [said] };
  return { is: 'interrupted', pushed: 'no', opened: 'no', problem: said };
}

/** A branch's name can be used again, so an old pull request from it is not this one. */
async function findOpened(pullRequests: PullRequestPublisher, { repository, branch }: Target, head: string) {
  const number = await pullRequests.find(repository.name, branch);
  const found = number === undefined ? undefined : await pullRequests.readBack(repository.name, number);
  return found?.state === 'open' || found?.head === head ? number : undefined;
}

/** Before the push, so that an unproven commit is never on a pull request that reads as ready. */
async function readyForCommits(pullRequests: PullRequestPublisher, { target, draft, commit }: Change): Promise<void> {
  const { repository, existing } = target;
  if (!existing) return;
  const { state, head } = await pullRequests.readBack(repository.name, existing.number);
  if (state !== 'open')
    throw new Error(`#${existing.number} was ${state} meanwhile. Ask again, for a new pull request.`);
  // Where the head has moved, the push will be refused, and says why.
  if (draft && head === commit.start) await pullRequests.setDraft(repository.name, existing.number, true);
}

/** Opens the pull request, or comments on the one that was added to, and reads it back. */
async function announce(parts: PublishingParts, proposal: Proposal, change: Change, head: string): Promise<Outcome> {
  const { pullRequests } = parts.publisher;
  const { target, commit, draft, credits } = change;
  const { base, branch, existing } = target;
  const repo = target.repository.name;
  const template = existing ? '' : await templateOf(parts.staging, commit);
  const text = await screened(parts.redactor, pullRequestText(proposal, change, { head, template }));

  const marker = markerOf(proposal);
  if (existing)
    await patiently(() => pullRequests.comment(repo, existing.number, { body: `${text.body}\n\n${marker}`, marker }));
  const opening = {
    open: () => pullRequests.open({ repo, branch, base, draft, ...text }),
    find: () => findOpened(pullRequests, target, head),
  };
  const number =
    existing?.number ?? (await patiently(() => openOnce(parts.effects, `pull-request:${commit.stage}`, opening)));

  const { login } = credits;
  const [found, signature, assigned] = await Promise.all([
    readBack(pullRequests, repo, number, commit.start),
    pullRequests.signature(repo, head).catch(() => undefined),
    login && !existing ? pullRequests.assign(repo, number, login).catch(() => false) : undefined,
  ]);
  const mismatches = [
    ...compareHead(found.head, head),
    ...(found.base === base ? [] : [`its base is ${found.base}, not ${base}`]),
    ...(found.state === 'open' ? [] : [`it is ${found.state}`]),
    ...(draft && !found.draft ? ['it is not a draft'] : []),
  ];
  const page = { number, url: found.url, draft: found.draft };
  const assignee = login && assigned !== undefined ? { login, assigned } : undefined;
  return { is: 'published', head, page, mismatches, signature, assignee };
}

async function readBack(pullRequests: PullRequestPublisher, repo: string, number: number, stale: string) {
  const read = () => pullRequests.readBack(repo, number);
  // A pull request takes a moment to follow its branch.
  const fresh = () => read().then((found) => (found.head === stale ? Promise.reject(new Error('Not yet')) : found));
  return patiently(fresh, 4)
    .catch(read)
    .catch((error) => {
      throw new Error(`Pull request #${number} exists, but could not be read back. ${messageOf(error)}`);
    });
}
