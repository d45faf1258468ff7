import type { WorkOrder } from '../../../ports/change.ts';
import type { Check } from '../../../ports/forge-reader.ts';
import type { Block } from '../../../ports/message.ts';
import type { Publication } from '../../../ports/pull-request-log.ts';
import { code, facts, line } from '../../conversation/message.ts';
import { voidOrder } from '../../runs/revising.ts';
import { oneLine } from '../../secrets/sanitise.ts';
import { counted, shortCommit } from '../../text.ts';
import { listed, name } from '../receipt/check-rows.ts';
import { bringNews, type NewsParts } from '../thread-news.ts';
import { failureLines, withLogsFirst } from './failure-lines.ts';
import type { CiVerdict } from './verdict.ts';

export interface CiNews {
  publication: Publication;
  url: string;
  verdict: CiVerdict;
  checks: Check[];
  gaps: string[];
  /** The pull request has a newer commit. */
  outdated?: boolean;
  /** True once it is marked ready, or why that failed. */
  readied?: true | string;
}

const LOGS_CARRIED = 2;
const HEADLINES = {
  passed: 'CI passed',
  failed: 'CI failed',
  inconclusive: 'CI ended without a result',
  running: 'CI is still running after a day',
  none: 'No CI ran',
};

function draftLine({ publication, outdated, readied, verdict }: CiNews): Block[] {
  if (!publication.awaitsCi) return [];
  if (readied === true) return [line('It is now marked ready for review.')];
  if (readied) return [line(`It could not be marked ready for review. ${readied}`)];
  if (outdated) return [line('It has a newer commit, so I have left it as it is.')];
  if (verdict !== 'passed') return [line('It stays a draft.')];
  return [
    line(
      'It stays a draft, since I cannot read every check. Mark it ready yourself; with a GitHub App or a classic token, I could.',
    ),
  ];
}

function blocksOf(news: CiNews): Block[] {
  const { publication, url, verdict, checks, gaps } = news;
  const { repo, number, commit } = publication;
  const unpassed = checks.filter(({ outcome, state }) => outcome !== 'passed' && state !== 'skipped');
  const passed = checks.filter(({ outcome }) => outcome === 'passed').length;
  const show = (check: Check) => [name(check.name), ` (${oneLine(check.state)})`];
  return [
    line(
      { text: `${repo}#${number}`, url },
      ' at ',
      code(shortCommit(commit)),
      `: ${counted(passed, 'check')} passed.`,
    ),
    ...(verdict !== 'passed' && unpassed.length > 0 ? [facts([['Did not pass', ...listed(unpassed, show)]])] : []),
    ...gaps.map((gap) => line(gap)),
    ...draftLine(news),
  ];
}

async function failingLog(parts: NewsParts, { publication, checks }: CiNews): Promise<string> {
  const failed = checks.filter(({ outcome }) => outcome === 'failed');
  const logs = withLogsFirst(failed)
    .slice(0, LOGS_CARRIED)
    .map(async (check) => `${oneLine(check.name)}:\n${await failureLines(parts, publication.repo, check)}`);
  return parts.redactor.redact((await Promise.all(logs)).join('\n\n'));
}

/** Code writes this order. The log travels beside the task as material, and is never published. */
const followUp = ({ repo, number, commit }: Publication): WorkOrder => ({
  summary: `Fix the CI failure in #${number}`,
  repos: [
    {
      ...{ repo, role: 'primary', output: 'pull_request', pullRequest: number },
      task: `CI failed on commit ${shortCommit(commit)} of this pull request. Find the cause from the log, and repair it without weakening any check.`,
    },
  ],
  stopAt: 'The cause of the failure is repaired. If it lies outside this repository, change nothing and say so.',
});

/** Safe to repeat. */
export async function tellThread(parts: NewsParts, news: CiNews): Promise<void> {
  const { runs, runner } = parts;
  const { publication, verdict, outdated } = news;
  const { trigger: request, repo, number, commit } = publication;
  if (request.origin === 'terminal') return;
  const keyOf = (ending: CiVerdict) => `ci:${repo}#${number}@${commit}:${ending}`;
  if (verdict === 'passed') {
    const failure = await runs.find({ origin: request.origin, key: keyOf('failed') });
    await voidOrder(runs, runner, failure?.id, 'CI has since passed');
  }
  const fix = async () => ({ order: followUp(publication), material: await failingLog(parts, news) });
  await bringNews(parts, request, {
    key: keyOf(verdict),
    reply: { title: HEADLINES[verdict], blocks: blocksOf(news) },
    fix: verdict === 'failed' && !outdated ? fix : undefined,
  });
}
