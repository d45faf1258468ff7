import type { HttpBindings } from '@hono/node-server';
import type { Context, Hono } from 'hono';
import type { Accounts } from './accounts.ts';
import { type Credential, type Level, permits } from './credentials.ts';
import { found, notFound, refusal } from './replies.ts';
import type { Repository } from './repository.ts';

export interface Env {
  Bindings: HttpBindings;
  Variables: {
    /** As sent, valid or not. */
    token: string | undefined;
    credential: Credential | undefined;
    accounts: Accounts;
    /** By lower-case `owner/name`. */
    repositories: ReadonlyMap<string, Repository>;
  };
}

export type Routes = Hono<Env>;

const canSee = (credential: Credential | undefined, repository: Repository) =>
  !repository.private || credential?.covers(repository) === true;

export const visibleRepositories = (c: Context<Env>) =>
  [...c.var.repositories.values()].filter((repository) => canSee(c.var.credential, repository));

export function signedIn(c: Context<Env>): Credential {
  if (!c.var.credential) throw refusal(401, 'Requires authentication');
  return c.var.credential;
}

export const notAccessibleBy = ({ kind }: Credential) =>
  `Resource not accessible by ${kind === 'installation' ? 'integration' : 'personal access token'}`;

export function forbidden(credential: Credential, scope: string, level: Level): Error {
  const headers = { 'x-accepted-github-permissions': `${scope}=${level}` };
  return refusal(403, notAccessibleBy(credential), { headers });
}

/** The repository in the route, seen or not. Git adds `.git` to the name. */
export const namedRepository = (c: Context<Env>) =>
  c.var.repositories.get(`${c.req.param('owner')}/${c.req.param('repo')}`.toLowerCase().replace(/\.git$/, ''));

/** The repository in the route, if the credential may use it so. Anyone may read a public one. */
export function authorized(c: Context<Env>, scope: string, level: Level = 'read'): Repository {
  const repository = found(namedRepository(c));
  if (!canSee(c.var.credential, repository)) throw notFound();
  if (level === 'read' && !repository.private) return repository;
  const credential = signedIn(c);
  if (!credential.covers(repository) || !permits(credential.permissions, scope, level)) {
    throw forbidden(credential, scope, level);
  }
  return repository;
}
