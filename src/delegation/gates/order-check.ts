import type { Candidate } from '../../../ports/change.ts';
import type { StagedCommit, Staging } from '../../../ports/staging.ts';
import type { Redactor } from '../../secrets/redactor.ts';
import { shortCommit } from '../../text.ts';
import { branchOf } from '../order/work-order.ts';

const MAX_COMMITS = 100;
const MEGABYTE = 1024 * 1024;
const FILE_BYTES = 5 * MEGABYTE;
const MESSAGE_BYTES = 64 * 1024;
// No file system takes a longer one, and the later gates match patterns against each.
const PATH_CHARACTERS = 4096;
const TOTAL_BYTES = 50 * MEGABYTE;
// These run with the repository's secrets as soon as the branch is pushed.
const CI_FILES =
  /^(\.github\/(workflows|actions)(\/|$)|\.github$|\.circleci\/|\.buildkite\/|\.gitlab-ci\.yml$|\.travis\.yml$|azure-pipelines\.yml$|Jenkinsfile$)/i;

export const isCiFile = (path: string): boolean => CI_FILES.test(path);

/** Why these commits are not what was approved. Every commit counts, since every commit would be published. */
export async function checkAgainstOrder(
  { staging, redactor }: { staging: Staging; redactor: Redactor },
  { target, stage, start, baseCommit, mergeFrom, refs }: Candidate,
): Promise<string[]> {
  const branch = branchOf(target);
  const { [`refs/heads/${branch}`]: head, ...others } = refs;
  const strays = Object.keys(others).map((ref) => (ref === 'HEAD' ? 'a detached HEAD' : ref));
  if (!head || strays.length > 0)
    return [`The coder committed to ${some(strays)}, and the order allows only ${branch}.`];

  const mergeable = mergeFrom ? [baseCommit] : [];
  const commits = await staging.commits(stage, [start, ...mergeable], head, MAX_COMMITS);
  if (!commits) return [`There are more than ${MAX_COMMITS} new commits.`];
  const straight = commits.every(
    ({ parents: [first, ...merged] }, index) =>
      first === (commits[index - 1]?.id ?? start) && ['', ...mergeable].includes(merged.join()),
  );
  if (commits.length === 0 || !straight) {
    return [
      `The commits are not a straight line from ${target.existing?.branch ?? target.base}: history was rewritten or merged.`,
    ];
  }

  const reasons = checkFiles(commits, target.item.touches ?? []);
  if (reasons.length > 0) return reasons;
  for (const commit of commits) {
    const problem = await checkText(redactor, commit, await staging.textOf(stage, commit));
    if (problem) return [`Commit ${shortCommit(commit.id)} holds ${problem}.`];
  }
  return [];
}

async function checkText(redactor: Redactor, { parents }: StagedCommit, texts: Awaited<ReturnType<Staging['textOf']>>) {
  for (const { place, added, removed } of texts) {
    // What a commit only moves or edits around was there before it.
    const isNew = ({ start, end }: { start: number; end: number }) => !removed.includes(added.slice(start, end));
    const secret = (await redactor.find(added)).find((finding) => finding.certain && isNew(finding));
    if (secret) return `${secret.kind}, in ${place}`;
    if (parents.length > 1 && /^<{7} /m.test(added)) return `an unresolved conflict, in ${place}`;
  }
  return undefined;
}

function checkFiles(commits: StagedCommit[], declared: string[]): string[] {
  const touched = commits.flatMap((commit) => commit.touched);
  if (touched.some(({ path }) => path.length > PATH_CHARACTERS))
    return [`A file's path is over ${PATH_CHARACTERS} characters.`];
  const paths = (test: (file: (typeof touched)[number]) => boolean) =>
    some(touched.filter(test).map(({ path }) => path));
  const ci = declared.includes('ci') ? '' : paths(({ path }) => isCiFile(path));
  const submodules = declared.includes('submodules')
    ? ''
    : paths((file) => file.submodule || file.path === '.gitmodules');
  const huge = paths(({ bytes }) => bytes > FILE_BYTES);
  const total = touched.reduce((sum, { bytes }) => sum + bytes, 0);
  return [
    ci && `The order did not declare a change to CI configuration: ${ci}.`,
    submodules && `The order did not declare a change to submodules: ${submodules}.`,
    commits.some(({ bytes }) => bytes > MESSAGE_BYTES) ? `A commit's message is over ${MESSAGE_BYTES / 1024} KB.` : '',
    huge && `Larger than ${FILE_BYTES / MEGABYTE} MB: ${huge}.`,
    !huge && total > TOTAL_BYTES ? `The changed files come to more than ${TOTAL_BYTES / MEGABYTE} MB.` : '',
  ].filter(Boolean);
}

function some(names: string[]): string {
  const distinct = [...new Set(names)];
  return distinct.slice(0, 5).join(', ') + (distinct.length > 5 ? ` and ${distinct.length - 5} more` : '');
}
