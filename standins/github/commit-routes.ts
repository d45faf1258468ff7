import type { Context } from 'hono';
import { authorized, type Env, type Routes } from './access.ts';
import { routedCommit } from './ci-routes.ts';
import { branchTip, branchTips, git } from './git.ts';
import { userJson } from './issue-routes.ts';
import { paged, refusal } from './replies.ts';

/** `line` is a commit's id and its author's address. */
function commitJson(c: Context<Env>, line: string) {
  const [sha, email = ''] = line.split(' ');
  const account = c.var.accounts.withEmail(email);
  return { sha, author: account ? userJson(account.login) : null };
}

export function commitRoutes(routes: Routes): void {
  routes.get('/repos/:owner/:repo/commits', async (c) => {
    const { gitDir, defaultBranch } = authorized(c, 'contents');
    const tip = await branchTip(gitDir, defaultBranch);
    if (!tip) throw refusal(409, 'Git Repository is empty.');
    const lines = (await git(gitDir, 'log', '--format=%H %ae', tip)).split('\n');
    return c.json(paged(c, lines).map((line) => commitJson(c, line)));
  });

  routes.get('/repos/:owner/:repo/commits/:ref', async (c) => {
    const repository = authorized(c, 'contents');
    const commit = await routedCommit(c, repository);
    return c.json(commitJson(c, await git(repository.gitDir, 'show', '-s', '--format=%H %ae', commit)));
  });

  routes.get('/repos/:owner/:repo/commits/:ref/branches-where-head', async (c) => {
    const repository = authorized(c, 'contents');
    const [sha, tips] = await Promise.all([routedCommit(c, repository), branchTips(repository.gitDir)]);
    return c.json([...tips].filter(([, tip]) => tip === sha).map(([name]) => ({ name, commit: { sha } })));
  });

  routes.get('/repos/:owner/:repo/activity', async (c) => {
    const repository = authorized(c, 'contents');
    await repository.notePushes();
    const pushes = paged(c, repository.pushes.toReversed()).map(({ id, branch, commit, author, createdAt }) => ({
      id,
      ref: `refs/heads/${branch}`,
      after: commit,
      actor: userJson(author),
      timestamp: createdAt,
    }));
    return c.json(pushes);
  });
}
