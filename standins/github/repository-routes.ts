import type { Context } from 'hono';
import { authorized, type Env, forbidden, type Routes, signedIn, visibleRepositories } from './access.ts';
import { notFound, originOf, paged, refusal } from './replies.ts';
import { type Repository, sameName } from './repository.ts';

const repositoryJson = (c: Context<Env>, repository: Repository) => ({
  name: repository.name.slice(repository.owner.length + 1),
  full_name: repository.name,
  owner: { login: repository.owner },
  private: repository.private,
  has_pull_requests: repository.hasPullRequests,
  default_branch: repository.defaultBranch,
  html_url: repository.webUrl,
  clone_url: `${originOf(c)}/${repository.name}.git`,
});

const pageOf = (c: Context<Env>, repositories: Repository[]) =>
  paged(c, repositories).map((repository) => repositoryJson(c, repository));

function ownedBy(c: Context<Env>, owner: string): Repository[] {
  const owned = (repository: Repository) => sameName(repository.owner, owner);
  if (![...c.var.repositories.values()].some(owned)) throw notFound();
  return visibleRepositories(c).filter(owned);
}

export function repositoryRoutes(routes: Routes, isUser: (owner: string) => boolean): void {
  routes.get('/repos/:owner/:repo', (c) => c.json(repositoryJson(c, authorized(c, 'metadata'))));

  routes.get('/orgs/:owner/repos', (c) => {
    if (isUser(c.req.param('owner'))) throw notFound();
    return c.json(pageOf(c, ownedBy(c, c.req.param('owner'))));
  });

  // Public repositories only, even for their owner's token.
  routes.get('/users/:owner/repos', (c) => {
    const open = ownedBy(c, c.req.param('owner')).filter((repository) => !repository.private);
    return c.json(pageOf(c, open));
  });

  routes.get('/user/repos', (c) => {
    const credential = signedIn(c);
    if (credential.kind === 'installation') throw forbidden(credential, 'metadata', 'read');
    const hidden = c.req.query('visibility') === 'private';
    const own = visibleRepositories(c).filter((one) => credential.covers(one) && (one.private || !hidden));
    return c.json(pageOf(c, own));
  });

  routes.get('/installation/repositories', (c) => {
    const credential = signedIn(c);
    if (credential.kind !== 'installation') throw refusal(403, 'This route needs an installation access token');
    const installed = visibleRepositories(c).filter(credential.covers);
    return c.json({ total_count: installed.length, repositories: pageOf(c, installed) });
  });
}
