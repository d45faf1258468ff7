import type { Change, Check, Deployment, Issue, IssueSummary, Remark } from '../../ports/forge-reader.ts';
import { oneLine } from '../secrets/sanitise.ts';
import { clip } from '../text.ts';
import { fitting } from './bounded.ts';

/** Leaves most of a pull request's first page to the discussion. */
const FILE_LIST_CHARACTERS = 3000;
const OUTCOMES: Check['outcome'][] = ['failed', 'pending', 'other', 'passed'];

export const shortLine = (text: string) => clip(oneLine(text), 200);

const minute = (time: string) => `${time.slice(0, 16)}Z`;
const link = (url: string | undefined) => url && clip(url, 400);
const joined = (...parts: (string | false | undefined)[]) => parts.filter(Boolean).join(' | ');

/** Quoted, so that nobody's text can pass for another's heading. Long lines are wrapped, so paging reaches all of it. */
const quoted = (body: string) => (body.match(/.{1,2000}/gu) ?? []).map((line) => `> ${line}`);

export function summaryLine(issue: IssueSummary): string {
  const kind = issue.kind === 'issue' ? 'issue' : `${issue.draft ? 'draft ' : ''}pull request`;
  return joined(
    `${issue.repo}#${issue.number} ${issue.state} ${kind}: ${shortLine(issue.title)}`,
    `${issue.author} ${minute(issue.createdAt)}`,
    issue.labels.length > 0 && `labels: ${shortLine(issue.labels.join(', '))}`,
    issue.url,
  );
}

function changeLines(change: Change, number: number): string[] {
  const files = change.files.map((file) => `${file.status} ${shortLine(file.path)} +${file.added} -${file.removed}`);
  const shown = fitting(files, FILE_LIST_CHARACTERS);
  const hidden = change.fileCount - shown.length;
  return [
    `${change.branch} into ${change.base}, head ${change.commit}. diff with ref pull/${number}/head shows the code.`,
    `Changed files: ${change.fileCount}`,
    ...shown,
    ...(hidden > 0 ? [`[cut: ${hidden} more files, which diff shows]`] : []),
  ];
}

function remarkLines({ author, createdAt, verdict, place, url, body }: Remark): string[] {
  const about = joined(verdict && `review: ${verdict}`, place && `on ${shortLine(place)}`);
  return ['', joined(`${author} ${minute(createdAt)}`, about, url), ...quoted(body)];
}

export const issueLines = (issue: Issue): string[] => [
  summaryLine(issue),
  ...(issue.change ? changeLines(issue.change, issue.number) : []),
  ...quoted(issue.body),
  ...issue.remarks.items.flatMap(remarkLines),
  ...(issue.remarks.more ? [`[cut: later comments are only at ${issue.url}]`] : []),
];

export function checkLines(checks: Check[]): string[] {
  if (checks.length === 0) return ['No checks found.'];
  const groups = OUTCOMES.map((outcome) => ({ outcome, members: checks.filter((check) => check.outcome === outcome) }));
  const counts = groups.flatMap(({ outcome, members }) => (members.length > 0 ? [`${members.length} ${outcome}`] : []));
  const lines = groups
    .flatMap(({ members }) => members)
    .map(({ state, name, job, summary, url }) =>
      joined(
        `${state}: ${shortLine(name)}`,
        job !== undefined && `job ${job}`,
        summary && shortLine(summary),
        link(url),
      ),
    );
  return [counts.join(', '), ...lines];
}

export const deploymentLine = ({ environment, ref, commit, author, createdAt, status }: Deployment) =>
  joined(
    `${shortLine(environment)}: ${status ? `${status.state} at ${minute(status.at)}` : 'no status yet'}`,
    ref === commit ? commit : `${shortLine(ref)} ${commit}`,
    `${author} ${minute(createdAt)}`,
    status?.summary && shortLine(status.summary),
    link(status?.url),
  );
