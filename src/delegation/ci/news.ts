import { randomUUID } from 'node:crypto';
import type { Proposal, WorkOrder } from '../../../ports/change.ts';
import type { Clock } from '../../../ports/clock.ts';
import type { Check, ForgeReader } from '../../../ports/forge-reader.ts';
import type { Block } from '../../../ports/message.ts';
import type { Publication } from '../../../ports/pull-request-log.ts';
import type { RunState, RunStore } from '../../../ports/run.ts';
import type { Trigger } from '../../../ports/trigger.ts';
import { code, facts, line } from '../../conversation/message.ts';
import { logExcerpt } from '../../reading/forge-log.ts';
import { voidOrder } from '../../runs/revising.ts';
import type { Runner } from '../../runs/runner.ts';
import type { Redactor } from '../../secrets/redactor.ts';
import { oneLine, sanitise } from '../../secrets/sanitise.ts';
import { counted, messageOf, shortCommit } from '../../text.ts';
import { listed, name } from '../receipt/check-rows.ts';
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

export interface NewsParts {
  runs: RunStore;
  runner: Runner;
  forge: ForgeReader;
  redactor: Redactor;
  clock: Clock;
  propose(order: WorkOrder, about: { runId: string; trigger: Trigger; ciLog: string }): Promise<Proposal>;
}

const LOGS_CARRIED = 2;
const READ_MS = 120_000;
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

async function failingLog({ forge, redactor }: NewsParts, { publication, checks }: CiNews): Promise<string> {
  const failed = checks.filter(({ outcome }) => outcome === 'failed');
  const withLogsFirst = failed.toSorted((a, b) => Number(!a.job) - Number(!b.job)).slice(0, LOGS_CARRIED);
  const logs = withLogsFirst.map(async ({ name, job, summary = 'It gave no log.' }) => {
    const read = async (id: number) =>
      logExcerpt((await forge.jobLog(publication.repo, id, AbortSignal.timeout(READ_MS))).log);
    const text = job ? await read(job).then((excerpt) => excerpt.replace(/^\[lines .*\n/, ''), messageOf) : summary;
    return `${oneLine(name)}:\n${text}`;
  });
  return redactor.redact(sanitise((await Promise.all(logs)).join('\n\n')));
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

/** The news is a run of its own, so it is stored before it is shown, and shown once. */
export async function tellThread(parts: NewsParts, news: CiNews): Promise<void> {
  const { runs, runner, clock } = parts;
  const { trigger: request, repo, number, commit } = news.publication;
  if (request.origin === 'terminal') return;
  const triggerOf = (verdict: CiVerdict): Trigger => ({
    ...request,
    key: `ci:${repo}#${number}@${commit}:${verdict}`,
    automated: true,
    authority: 'read',
  });
  const trigger = triggerOf(news.verdict);
  if (news.verdict === 'passed')
    await voidOrder(runs, runner, (await runs.find(triggerOf('failed')))?.id, 'CI has since passed');
  const told = await runs.find(trigger);
  if (told) return runner.schedule(told);
  const id = randomUUID();
  const reply = { title: HEADLINES[news.verdict], blocks: blocksOf(news) };

  let state: RunState = { is: 'closing', messages: { reply } };
  if (news.verdict === 'failed' && !news.outdated) {
    try {
      const proposal = await parts.propose(followUp(news.publication), {
        runId: id,
        trigger,
        ciLog: await failingLog(parts, news),
      });
      state = {
        is: 'proposed',
        change: { proposal, messages: [], seen: { files: [], urls: [] } },
        reply,
        steeredBy: [],
      };
    } catch (error) {
      reply.blocks.push(line(`I could not propose a fix. ${messageOf(error)}`));
    }
  }
  const run = { id, trigger, state, version: 0, createdAt: clock.now(), admitted: false };
  if (await runs.create(run)) await runner.schedule(run);
}
