import type { Context } from 'hono';
import { z } from 'zod';
import { type Env, namedRepository, type Routes } from './access.ts';
import { type Credentials, type Permissions, permits } from './credentials.ts';
import { found, notFound, refusal } from './replies.ts';
import { type Repository, sameName } from './repository.ts';

interface AppSettings {
  appPermissions: Permissions;
  tokenLifetimeMs: number;
  isUser(owner: string): boolean;
}

const tokenRequest = z.object({
  repositories: z.array(z.string()).max(500).optional(),
  permissions: z.record(z.string(), z.enum(['read', 'write'])).optional(),
});

/** An owner's installation takes its id from the place of the owner's first repository. */
const owners = (c: Context<Env>) => [...c.var.repositories.values()].map((repository) => repository.owner);

const installedFor = (owner: string) => (repository: Repository) =>
  repository.appInstalled && sameName(repository.owner, owner);

/** The routes that take the App's JWT instead of a token. */
export function appRoutes(routes: Routes, credentials: Credentials, settings: AppSettings): void {
  function installation(c: Context<Env>, owner: string | undefined) {
    credentials.verifyAppJwt(c.var.token);
    if (!owner || ![...c.var.repositories.values()].some(installedFor(owner))) throw notFound();
    const id = owners(c).findIndex((other) => sameName(other, owner)) + 1;
    return c.json({ id, account: { login: owner }, permissions: settings.appPermissions });
  }

  routes.get('/repos/:owner/:repo/installation', (c) => {
    const repository = namedRepository(c);
    return installation(c, repository?.appInstalled ? repository.owner : undefined);
  });
  routes.get('/users/:owner/installation', (c) => installation(c, c.req.param('owner')));
  routes.get('/orgs/:owner/installation', (c) => {
    const owner = c.req.param('owner');
    return installation(c, settings.isUser(owner) ? undefined : owner);
  });

  routes.post('/app/installations/:id/access_tokens', async (c) => {
    credentials.verifyAppJwt(c.var.token);
    const owner = found(owners(c)[Number(c.req.param('id')) - 1]);
    const asked = tokenRequest.safeParse(await c.req.json().catch(() => ({})));
    if (!asked.success) throw refusal(422, 'Invalid request');

    const wanted = Object.entries(asked.data.permissions ?? {});
    if (wanted.some(([scope, level]) => !permits(settings.appPermissions, scope, level))) {
      throw refusal(422, 'The permissions requested are not granted to this installation.');
    }
    const chosen = asked.data.repositories?.map((name) => {
      const repository = c.var.repositories.get(`${owner}/${name}`.toLowerCase());
      if (!repository?.appInstalled) throw refusal(422, `${name} is not accessible to this installation.`);
      return repository;
    });

    const permissions: Permissions = {
      ...(wanted.length > 0 ? asked.data.permissions : settings.appPermissions),
      metadata: 'read',
    };
    const expiresAt = Date.now() + settings.tokenLifetimeMs;
    const covers = (repository: Repository) =>
      installedFor(owner)(repository) && (chosen?.includes(repository) ?? true);
    const token = credentials.issueInstallation({ permissions, expiresAt, covers });
    const selection = chosen ? 'selected' : 'all';
    return c.json(
      { token, permissions, expires_at: new Date(expiresAt).toISOString(), repository_selection: selection },
      201,
    );
  });
}
