import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import * as github from '../events.ts';
import { type GitHubFailure, refusedWith } from '../failure.ts';
import type { Pull } from './pull-requests.ts';
import { type List, type Sighting, type Sweep, sighted } from './sweep.ts';

/** No list has a whole repository's check runs or statuses, so each commit is asked about, for this long. */
export const WATCHED_FOR_MS = 3 * 3_600_000;
const MOST_COMMITS = 50;
/** Runs are listed by their start, and Actions ends a job after six hours. */
const LONGEST_RUN_MS = 6 * 3_600_000;
/** Unlike a 304, a refusal spends rate limit. */
const DENIAL_KEPT_MS = 3_600_000;
const SOURCES = ['workflow runs', 'check runs', 'commit statuses'] as const;

const tipPage = z.array(z.object({ sha: github.commitId }));
const pushPage = z.array(z.object({ after: github.commitId, timestamp: github.time }));
const statusPage = z.array(github.status.extend({ created_at: github.time }));
const checkRunPage = z.object({ check_runs: z.array(github.checkRun) }).transform((page) => page.check_runs);
const workflowRunPage = z
  .object({ workflow_runs: z.array(github.workflowRun.extend({ created_at: github.time })) })
  .transform((page) => page.workflow_runs);

const emptyOn =
  (...statuses: number[]) =>
  (error: unknown): never[] => {
    if (!refusedWith(error, ...statuses)) throw error;
    return [];
  };

/** The default branch's head, then the latest pushes and heads of open pull requests, which cover forks. */
async function watchedCommits(sweep: Sweep, pulls: Pull[]): Promise<string[]> {
  const activity = { path: 'activity', what: 'pushes', page: pushPage };
  const [tips, pushes] = await Promise.all([
    // An empty repository answers 409, and an old Enterprise Server has no list of pushes.
    sweep.read({ path: 'commits', what: 'commits', query: { per_page: 1 }, page: tipPage }, 1).catch(emptyOn(409)),
    sweep.read({ ...activity, relevantUntil: (push) => push.timestamp + WATCHED_FOR_MS }).catch(emptyOn(404)),
  ]);
  const recent = [
    ...pushes.map((push) => ({ sha: push.after, at: push.timestamp })),
    ...pulls.filter(({ state }) => state === 'open').map((pull) => ({ sha: pull.head.sha, at: pull.updated_at })),
  ]
    // A deleted branch is a push of zeros.
    .filter(({ sha, at }) => at + WATCHED_FOR_MS >= sweep.from && !/^0+$/.test(sha))
    .sort((one, other) => other.at - one.at);
  return [...new Set([...tips, ...recent].map(({ sha }) => sha))].slice(0, MOST_COMMITS);
}

export function checkWatcher(): (sweep: Sweep, pulls: Pull[]) => Promise<Sighting[]> {
  const denials = new LRUCache<string, GitHubFailure>({ max: 3000, ttl: DENIAL_KEPT_MS });

  return async (sweep, pulls) => {
    const { repo, events } = sweep;
    /** One denied source does not hide the others: a fine-grained token can never read check runs. */
    async function permitted<Item>(what: (typeof SOURCES)[number], list: Omit<List<Item>, 'what'>): Promise<Item[]> {
      if (denials.has(`${repo} ${what}`)) return [];
      return sweep.read({ ...list, what }).catch((error: unknown) => {
        if (refusedWith(error, 403)) denials.set(`${repo} ${what}`, error);
        // The commit may be gone, or Actions switched off.
        return emptyOn(403, 404, 422)(error);
      });
    }

    async function ofWorkflows(): Promise<Sighting[]> {
      const runs = await permitted('workflow runs', {
        path: 'actions/runs',
        query: { exclude_pull_requests: 'true' },
        page: workflowRunPage,
        relevantUntil: (run) => run.created_at + LONGEST_RUN_MS,
      });
      return runs.flatMap((run) => sighted(run.updated_at, events.workflowRun(run)));
    }

    async function ofCommit(commit: string): Promise<Sighting[]> {
      const [runs, statuses] = await Promise.all([
        permitted('check runs', { path: `commits/${commit}/check-runs`, query: { filter: 'all' }, page: checkRunPage }),
        permitted('commit statuses', {
          path: `commits/${commit}/statuses`,
          page: statusPage,
          relevantUntil: (status) => status.created_at,
        }),
      ]);
      return [
        ...runs.flatMap((run) => sighted(run.completed_at ?? 0, events.checkRun(run))),
        ...statuses.flatMap((status) => sighted(status.created_at, events.status(commit, status))),
      ];
    }

    const commits = await watchedCommits(sweep, pulls);
    const sightings = await Promise.all([ofWorkflows(), ...commits.map(ofCommit)]);
    const refusals = SOURCES.map((what) => denials.get(`${repo} ${what}`));
    if (refusals.includes(undefined)) return sightings.flat();
    for (const what of SOURCES) denials.delete(`${repo} ${what}`);
    throw refusals[0];
  };
}
