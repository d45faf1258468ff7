import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Hono } from 'hono';
import { authorized, type Env } from './access.ts';
import { accountRoutes } from './account-routes.ts';
import { Accounts } from './accounts.ts';
import { appRoutes } from './app-routes.ts';
import { actionsRoutes, checkRoutes, deploymentRoutes } from './ci-routes.ts';
import { commitRoutes } from './commit-routes.ts';
import { conditionalReads } from './conditional-reads.ts';
import {
  Credentials,
  type Permissions,
  type PersonalTokenOptions,
  permissionsAt,
  presentedToken,
} from './credentials.ts';
import { gitDataRoutes } from './git-data-routes.ts';
import { gitRoutes } from './git-routes.ts';
import { graphqlRoutes } from './graphql-routes.ts';
import { issueRoutes } from './issue-routes.ts';
import { listen } from './listen.ts';
import { startLogStore } from './log-store.ts';
import { pullRoutes } from './pull-routes.ts';
import { notFound, refusal } from './replies.ts';
import { Repository, type RepositoryOptions, sameName } from './repository.ts';
import { repositoryRoutes } from './repository-routes.ts';
import { reviewRoutes } from './review-routes.ts';
import { searchRoutes } from './search-routes.ts';
import { webFlow } from './signatures.ts';
import { type Interceptor, type RateLimit, Traffic } from './traffic.ts';

interface GitHubOptions {
  /** The owners that are personal accounts. The rest are organisations. */
  users?: string[];
  /** What the App's installations were granted. Write on everything, unless given. */
  appPermissions?: Permissions;
  /** Of installation tokens. An hour, unless given. */
  tokenLifetimeMs?: number;
  /** Acts as an Enterprise Server of this host name: REST is under /api/v3, and GraphQL at /api/graphql. */
  enterpriseHost?: string;
}

/** A GitHub on loopback: the part of the REST API that Beavers uses, and git over HTTP. */
export async function startGitHub(options: GitHubOptions = {}) {
  const { users = [], appPermissions = permissionsAt('write'), tokenLifetimeMs = 3_600_000 } = options;
  const isUser = (owner: string) => users.some((user) => sameName(user, owner));
  const repositories = new Map<string, Repository>();
  const credentials = new Credentials();
  const accounts = new Accounts(options.enterpriseHost ?? 'github.com');
  accounts.add('maintainer');
  const folder = await mkdtemp(join(tmpdir(), 'beavers-forge-'));
  const traffic = new Traffic();
  const logs = await startLogStore();

  const routes = new Hono<Env>();
  routes.use((c, next) => {
    const token = presentedToken(c.req.header('authorization'));
    c.set('token', token);
    c.set('credential', token ? credentials.find(token) : undefined);
    c.set('accounts', accounts);
    c.set('repositories', repositories);
    return next();
  }, traffic.middleware);

  // These two judge credentials in their own ways, so they come before the token check.
  gitRoutes(routes, folder);
  const restPath = options.enterpriseHost ? '/api/v3' : '';
  const rest = routes.basePath(restPath);
  appRoutes(rest, credentials, { appPermissions, tokenLifetimeMs, isUser });
  routes.use((c, next) => {
    if (c.var.token !== undefined && !c.var.credential) throw refusal(401, 'Bad credentials');
    return next();
  });
  graphqlRoutes(routes, options.enterpriseHost ? '/api/graphql' : '/graphql');
  conditionalReads(rest);
  repositoryRoutes(rest, isUser);
  commitRoutes(rest);
  accountRoutes(rest);
  gitDataRoutes(rest, webFlow(folder, accounts));
  issueRoutes(rest);
  searchRoutes(rest);
  pullRoutes(rest);
  reviewRoutes(rest);
  checkRoutes(rest);
  actionsRoutes(rest, logs);
  deploymentRoutes(rest);
  // A write that is not served here is still refused to a token that could not make it.
  rest.on(['POST', 'PUT', 'PATCH', 'DELETE'], '/repos/:owner/:repo/*', (c) => {
    authorized(c, 'contents', 'write');
    throw notFound();
  });
  routes.notFound(() => notFound().getResponse());

  const server = await listen(routes.fetch);
  const createToken = (token: PersonalTokenOptions = {}) => credentials.issuePersonal('maintainer', token);
  return {
    url: `${server.url}${restPath}`,
    /** A classic personal token that reads and writes everything. */
    token: createToken(),
    /** The key is generated on first use, which is slow. */
    get app() {
      return credentials.app;
    },
    createToken,
    revokeToken: (token: string) => credentials.revoke(token),
    /** The personal tokens belong to `maintainer`. Adding that login again gives it keys. */
    addAccount: (...account: Parameters<Accounts['add']>) => accounts.add(...account),
    addRepository(name: string, settings: RepositoryOptions): Repository {
      const repository = new Repository(name, settings);
      repositories.set(name.toLowerCase(), repository);
      return repository;
    },
    repository(name: string): Repository {
      const repository = repositories.get(name.toLowerCase());
      if (!repository) throw new Error(`${name} is not on the GitHub stand-in. Call addRepository first.`);
      return repository;
    },
    requests: traffic.requests,
    intercept: (interceptor: Interceptor) => traffic.intercept(interceptor),
    rateLimit: (limit: RateLimit) => traffic.rateLimit(limit),
    async close(): Promise<void> {
      await Promise.all([server.close(), logs.close()]);
      await rm(folder, { recursive: true, force: true });
    },
  };
}
