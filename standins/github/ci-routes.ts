import type { Context } from 'hono';
import { authorized, type Env, forbidden, type Routes } from './access.ts';
import { commitAt } from './git.ts';
import type { LogStore } from './log-store.ts';
import type { Check, Job, Status } from './records.ts';
import { found, notFound, paged, refusal } from './replies.ts';
import type { Repository } from './repository.ts';

/** All the jobs of a commit make one workflow run. */
export function workflowRunJson(repository: Repository, commit: string) {
  const jobs = repository.jobs.filter((job) => job.commit === commit);
  const ended = jobs.every((job) => job.conclusion);
  const worst = ['failure', 'timed_out', 'cancelled'].find((word) => jobs.some((job) => job.conclusion === word));
  return {
    id: jobs[0]?.run,
    name: 'CI',
    head_sha: commit,
    status: ended ? 'completed' : 'in_progress',
    conclusion: ended ? (worst ?? 'success') : null,
    run_attempt: Math.max(...jobs.map((job) => job.attempt)),
    created_at: jobs[0]?.createdAt,
    updated_at: jobs
      .map((job) => job.completedAt ?? job.createdAt)
      .sort()
      .at(-1),
  };
}

export const checkJson = (repository: Repository, check: Check | Job) => ({
  id: check.id,
  name: check.name,
  head_sha: check.commit,
  status: check.conclusion ? 'completed' : 'in_progress',
  conclusion: check.conclusion,
  completed_at: check.conclusion && (check.completedAt ?? check.createdAt),
  html_url:
    'log' in check
      ? `${repository.webUrl}/actions/runs/${check.run}/job/${check.id}`
      : `${repository.webUrl}/runs/${check.id}`,
});

export const failedStartJson = (repository: Repository, run: Check) => ({
  ...checkJson(repository, run),
  html_url: `${repository.webUrl}/actions/runs/${run.id}`,
  run_attempt: 1,
  created_at: run.createdAt,
  updated_at: run.createdAt,
});

export const statusJson = ({ commit: _, url, createdAt, ...status }: Status) => ({
  ...status,
  target_url: url,
  created_at: createdAt,
});

export async function routedCommit(c: Context<Env>, repository: Repository): Promise<string> {
  const ref = c.req.param('ref') ?? '';
  const commit = await commitAt(repository.gitDir, ref);
  if (!commit) throw refusal(422, `No commit found for SHA: ${ref}`);
  return commit;
}

function routedJob(c: Context<Env>) {
  const repository = authorized(c, 'actions');
  return { repository, job: found(repository.jobs.find(({ id }) => id === Number(c.req.param('id')))) };
}

export function checkRoutes(routes: Routes): void {
  routes.get('/repos/:owner/:repo/commits/:ref/check-runs', async (c) => {
    const repository = authorized(c, 'checks');
    if (c.var.credential?.kind === 'fine-grained') throw forbidden(c.var.credential, 'checks', 'read');
    const commit = await routedCommit(c, repository);
    const checks = [...repository.checks, ...repository.jobs].filter((check) => check.commit === commit);
    const runs = paged(c, checks).map((check) => ({
      ...checkJson(repository, check),
      output: { title: check.title },
      app: { slug: 'log' in check ? 'github-actions' : 'external-ci' },
    }));
    return c.json({ total_count: checks.length, check_runs: runs });
  });

  routes.get('/repos/:owner/:repo/commits/:ref/statuses', async (c) => {
    const repository = authorized(c, 'statuses');
    const sha = await routedCommit(c, repository);
    return c.json(paged(c, repository.statuses.filter((status) => status.commit === sha).reverse()).map(statusJson));
  });

  routes.get('/repos/:owner/:repo/commits/:ref/status', async (c) => {
    const repository = authorized(c, 'statuses');
    const sha = await routedCommit(c, repository);
    const posted = repository.statuses.filter((status) => status.commit === sha);
    const latest = [...new Map(posted.map((status) => [status.context, status])).values()];
    const has = (...states: string[]) => latest.some((status) => states.includes(status.state));
    const unfailed = has('pending') || latest.length === 0 ? 'pending' : 'success';
    const statuses = paged(c, latest).map(statusJson);
    return c.json({ sha, state: has('failure', 'error') ? 'failure' : unfailed, total_count: latest.length, statuses });
  });
}

export function actionsRoutes(routes: Routes, logs: LogStore): void {
  routes.get('/repos/:owner/:repo/actions/runs', (c) => {
    const repository = authorized(c, 'actions');
    const wanted = c.req.query('head_sha');
    const commits = [...new Set(repository.jobs.map((job) => job.commit))];
    const runs = [
      ...commits.map((commit) => workflowRunJson(repository, commit)),
      ...repository.failedStarts.map((run) => failedStartJson(repository, run)),
    ].filter((run) => !wanted || run.head_sha === wanted);
    return c.json({ total_count: runs.length, workflow_runs: paged(c, runs.reverse()) });
  });

  routes.get('/repos/:owner/:repo/actions/runs/:id/jobs', (c) => {
    const repository = authorized(c, 'actions');
    const run = Number(c.req.param('id'));
    const jobs = repository.jobs.filter((job) => job.run === run);
    if (jobs.length === 0 && !repository.failedStarts.some(({ id }) => id === run)) throw notFound();
    return c.json({ total_count: jobs.length, jobs: paged(c, jobs).map((job) => checkJson(repository, job)) });
  });

  routes.get('/repos/:owner/:repo/actions/jobs/:id', (c) => {
    const { repository, job } = routedJob(c);
    return c.json(checkJson(repository, job));
  });

  routes.get('/repos/:owner/:repo/actions/jobs/:id/logs', (c) => {
    const { job } = routedJob(c);
    if (!job.conclusion) throw notFound();
    if (job.log === null) throw refusal(410, 'Gone');
    return c.redirect(logs.linkTo(job.log));
  });
}

export function deploymentRoutes(routes: Routes): void {
  routes.get('/repos/:owner/:repo/deployments', (c) => {
    const wanted = c.req.query('environment');
    const deployments = authorized(c, 'deployments')
      .deployments.filter(({ environment }) => !wanted || environment === wanted)
      .map(({ id, ref, environment, commit, author, createdAt }) => ({
        id,
        ref,
        environment,
        sha: commit,
        creator: { login: author },
        created_at: createdAt,
      }));
    return c.json(paged(c, deployments.reverse()));
  });

  routes.get('/repos/:owner/:repo/deployments/:id/statuses', (c) => {
    const { deployments } = authorized(c, 'deployments');
    const deployment = found(deployments.find(({ id }) => id === Number(c.req.param('id'))));
    const statuses = deployment.statuses.map(({ state, description = '', url = '' }) => ({
      state,
      description,
      log_url: url,
      created_at: deployment.createdAt,
    }));
    return c.json(paged(c, statuses.reverse()));
  });
}
