import type { Change, ChangedFile, Issue } from '../../../ports/forge-reader.ts';
import type { ForgeTask } from '../../../ports/forge-task.ts';
import type { Block } from '../../../ports/message.ts';
import type { Offer } from '../../../ports/offer.ts';
import type { HostedRepository } from '../../../ports/repository.ts';
import type { Seen } from '../../../ports/run.ts';
import type { Outcome } from '../../../ports/task.ts';
import type { Trigger } from '../../../ports/trigger.ts';
import { prompt } from '../../agent/prompts.ts';
import { code, line } from '../../conversation/message.ts';
import { isOwnText } from '../../delegation/publishing/page-text.ts';
import { Reading } from '../../reading/reading.ts';
import { shortCommit } from '../../text.ts';
import type { TaskContext } from '../duty.ts';
import { aside, fitToPost, postOffer } from './card.ts';
import { placeFindings } from './findings.ts';
import type { JobParts } from './parts.ts';

/** A pull request as it was when its review began. */
export interface UnderReview {
  repository: HostedRepository;
  page: Issue;
  change: Change;
  files: ChangedFile[];
  /** What the model is to do. It holds none of the author's text, which comes by the tools. */
  request: string;
}

/** Undefined unless it is an open pull request. */
export async function beginReview(
  { forge, catalogFor, code: reader }: JobParts,
  trigger: Trigger,
  { repo, number }: { repo: string; number: number },
  signal: AbortSignal,
): Promise<UnderReview | undefined> {
  const repository = await new Reading(catalogFor(trigger), reader).hosted(repo);
  const page = await forge.issue(repository.name, number, signal);
  const { change } = page;
  if (!change || page.state !== 'open') return undefined;
  const { items: files } = await forge.changedFiles(repository.name, number, signal);
  const { base, commit } = change;
  const values = { repo: repository.name, number, commit, short: shortCommit(commit), base: JSON.stringify(base) };
  return { repository, page, change, files, request: prompt('pull-request-review', values) };
}

export async function reviewOffer(
  { redactor }: JobParts,
  { repository, page, change: { commit }, files }: UnderReview,
  { blocks, seen }: { blocks: Block[]; seen: Seen },
  notes: Block[],
): Promise<Offer> {
  const read = seen.files.filter((file) => file.repository.name === repository.name && file.commit === commit);
  const { body, comments } = placeFindings(await fitToPost(blocks, repository, redactor), read, files);
  const opening = line('Review of ', code(shortCommit(commit)), ' by Beavers, an AI teammate.');
  return postOffer({ repository, page, notes, body: [opening, ...body], review: { commit, comments } });
}

/** Opening a pull request and asking for its review often come together, and then give one review. */
export async function weighReview(
  { forge, starter }: JobParts,
  { repo, number, cause }: Extract<ForgeTask, { is: 'review-wanted' }>,
  { run: { trigger }, signal }: TaskContext,
): Promise<undefined> {
  const isComment = typeof cause === 'object';
  if (isComment && !(await forge.account(repo, cause.commentBy))?.canWrite) return;
  const { state, body, change } = await forge.issue(repo, number, signal);
  // Its own pull requests were reviewed with their receipts.
  if (!change || state !== 'open' || (cause === 'opened' && isOwnText(body))) return;
  await starter.start({
    task: { is: 'review', repo, number },
    key: `review:${repo.toLowerCase()}#${number}:${isComment ? trigger.key : change.commit}`,
    destination: trigger.destination,
  });
}

export async function review(
  parts: JobParts,
  task: { repo: string; number: number },
  { run, signal, inquire }: TaskContext,
): Promise<Outcome | undefined> {
  const subject = await beginReview(parts, run.trigger, task, signal);
  if (!subject) return undefined;
  const finding = await inquire({ request: subject.request, confinedTo: task.repo, subjects: [subject.change.commit] });
  return finding && { messages: [], offers: [await reviewOffer(parts, subject, finding, [aside(finding.footer)])] };
}
