import type { Context } from 'hono';
import { z } from 'zod';
import { authorized, type Env, type Routes, signedIn } from './access.ts';
import type { Level } from './credentials.ts';
import { branchTip, changedFiles, isAhead } from './git.ts';
import { checkedBody, issueJson, issueUrl } from './issue-routes.ts';
import type { PullRequest } from './records.ts';
import { found, invalid, notFound, paged } from './replies.ts';
import { type Repository, sameName } from './repository.ts';

const newPullRequest = z.object({
  title: z.string().min(1),
  head: z.string(),
  base: z.string(),
  body: z.string().default(''),
  draft: z.boolean().default(false),
});

export const pullNodeId = (repository: Repository, pull: PullRequest) =>
  `PR_${Buffer.from(`${repository.name}#${pull.number}`).toString('base64url')}`;

const homeOf = (repository: Repository, pull: PullRequest) => pull.fork ?? repository.name;
const labelOf = (repository: Repository, pull: PullRequest) =>
  `${homeOf(repository, pull).split('/')[0]}:${pull.branch}`;

async function pullJson(c: Context<Env>, repository: Repository, pull: PullRequest) {
  const { pull_request, repository_url: _, ...issue } = issueJson(c, repository, pull);
  const [head, base] = await Promise.all([repository.headOf(pull), branchTip(repository.gitDir, pull.base)]);
  return {
    ...issue,
    ...pull_request,
    node_id: pullNodeId(repository, pull),
    merged: pull.merged,
    head: {
      ref: pull.branch,
      label: labelOf(repository, pull),
      sha: head,
      repo: { full_name: homeOf(repository, pull) },
    },
    base: { ref: pull.base, sha: base, repo: { full_name: repository.name } },
  };
}

export function routedPull(c: Context<Env>, level: Level = 'read') {
  const repository = authorized(c, 'pull_requests', level);
  const pull = found(repository.pullRequests.find(({ number }) => number === Number(c.req.param('number'))));
  return { repository, pull, url: issueUrl(repository, pull) };
}

const filesOf = async (repository: Repository, pull: PullRequest) =>
  changedFiles(repository.gitDir, `refs/heads/${pull.base}`, await repository.headOf(pull));

async function create(repository: Repository, author: string, request: unknown): Promise<PullRequest> {
  const parsed = newPullRequest.safeParse(request);
  if (!parsed.success) throw invalid({ field: String(parsed.error.issues[0]?.path[0]), code: 'missing_field' });
  const { head, ...fields } = parsed.data;
  const { base, body, draft } = fields;
  const branch = head.replace(`${repository.owner}:`, '');

  const [from, to] = await Promise.all([branchTip(repository.gitDir, base), branchTip(repository.gitDir, branch)]);
  if (!from) throw invalid({ field: 'base', code: 'invalid' });
  if (!to) throw invalid({ field: 'head', code: 'invalid' });
  if (!(await isAhead(repository.gitDir, from, to))) {
    throw invalid({ message: `No commits between ${base} and ${branch}` });
  }
  checkedBody(body);
  if (draft && !repository.drafts) {
    throw invalid({ message: 'Draft pull requests are not supported in this repository.' });
  }
  const open = repository.pullRequests.filter((pull) => pull.state === 'open' && !pull.fork);
  if (open.some((pull) => pull.branch === branch && pull.base === base)) {
    throw invalid({ message: `A pull request already exists for ${repository.owner}:${branch}.` });
  }
  return repository.addPullRequest({ ...fields, branch, author });
}

export function pullRoutes(routes: Routes): void {
  routes.post('/repos/:owner/:repo/pulls', async (c) => {
    const repository = authorized(c, 'pull_requests', 'write');
    const pull = await create(repository, signedIn(c).login, await c.req.json().catch(() => ({})));
    return c.json(await pullJson(c, repository, pull), 201);
  });

  routes.get('/repos/:owner/:repo/pulls', async (c) => {
    const repository = authorized(c, 'pull_requests');
    if (!repository.hasPullRequests) throw notFound();
    const { state = 'open', head = '' } = c.req.query();
    // GitHub silently ignores a `head` that lacks its owner.
    const [, branch] = head.split(':');
    const pulls = repository.pullRequests
      .filter((pull) => state === 'all' || pull.state === state)
      .filter((pull) => !branch || (pull.branch === branch && sameName(head, labelOf(repository, pull))))
      .reverse();
    if (c.req.query('sort') === 'updated') {
      // Reading a head notices a push, which updates its pull request.
      for (const pull of pulls) await repository.headOf(pull);
      pulls.sort((a, b) => b.updatedAt.localeCompare(a.updatedAt));
      if (c.req.query('direction') !== 'desc') pulls.reverse();
    }
    return c.json(await Promise.all(paged(c, pulls).map((pull) => pullJson(c, repository, pull))));
  });

  routes.get('/repos/:owner/:repo/pulls/:number', async (c) => {
    const { repository, pull } = routedPull(c);
    const json = await pullJson(c, repository, pull);
    return c.json({ ...json, changed_files: (await filesOf(repository, pull)).length });
  });

  routes.get('/repos/:owner/:repo/pulls/:number/files', async (c) => {
    const { repository, pull } = routedPull(c);
    return c.json(paged(c, (await filesOf(repository, pull)).slice(0, 3000)));
  });
}
