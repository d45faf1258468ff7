import type { Context } from 'hono';
import { authorized, type Env, type Routes } from './access.ts';
import { commitAt, git } from './git.ts';
import { found } from './replies.ts';
import type { Repository } from './repository.ts';
import { verification } from './signatures.ts';

async function commitJson(c: Context<Env>, { gitDir }: Repository, sha: string) {
  const [tree, parents = '', message] = (await git(gitDir, 'show', '-s', '--format=%T%x00%P%x00%B', sha)).split('\0');
  return {
    sha,
    message,
    tree: { sha: tree },
    parents: (parents.match(/\w+/g) ?? []).map((parent) => ({ sha: parent })),
    verification: await verification(gitDir, sha, c.var.accounts),
  };
}

export function gitDataRoutes(routes: Routes): void {
  routes.get('/repos/:owner/:repo/git/commits/:sha{[0-9a-f]+}', async (c) => {
    const repository = authorized(c, 'contents');
    return c.json(await commitJson(c, repository, found(await commitAt(repository.gitDir, c.req.param('sha')))));
  });
}
