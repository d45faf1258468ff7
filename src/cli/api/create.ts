import type { Scope } from '../../../ports/api-store.ts';
import { idOf, newSecret } from '../../api/tokens.ts';
import { composeTokens } from '../../compose/api-tokens.ts';
import { Config } from '../../config.ts';
import { DAY_MS } from '../../durations.ts';
import { Catalog } from '../../reading/catalog.ts';
import { describe } from './tokens.ts';

const SCOPES: Scope[] = ['read', 'ask', 'propose'];
const MOST_DAYS = 3650;

const listed = (values: string[]) => values.flatMap((value) => value.split(',')).map((value) => value.trim());

function scopesOf(given: string[]): Scope[] {
  const unknown = given.find((scope) => !SCOPES.includes(scope as Scope));
  if (unknown !== undefined) throw new Error(`"${unknown}" is not a scope. Choose from: ${SCOPES.join(', ')}.`);
  return SCOPES.filter((scope) => given.includes(scope) || (scope === 'ask' && given.includes('propose')));
}

function reposOf(given: string[], config: Config): string[] {
  const catalog = new Catalog(config.repositories());
  return [...new Set(given.map((name) => (name.endsWith('/*') && catalog.lists(name) ? name : catalog.nameOf(name))))];
}

export async function create(
  name: string,
  options: { scope?: string[]; repos?: string[]; expiresDays: string },
): Promise<number> {
  if (!/^[a-z\d][\w.-]{0,39}$/i.test(name))
    throw new Error("A token's name is up to 40 letters, digits, dots, dashes and underscores, such as my-editor.");
  const days = Number(options.expiresDays);
  if (!/^\d+$/.test(options.expiresDays) || days > MOST_DAYS)
    throw new Error(`--expires-days must be a whole number up to ${MOST_DAYS}, or 0 for never.`);
  const config = new Config(process.env);
  const scopes = scopesOf(listed(options.scope ?? ['read', 'ask']));
  const repos = options.repos && reposOf(listed(options.repos), config);

  const { tokens, clock } = await composeTokens(config);
  const [secret, createdAt] = [newSecret(), clock.now()];
  const expiresAt = days > 0 ? createdAt + days * DAY_MS : undefined;
  const token = { id: idOf(secret), name, scopes, repos, createdAt, expiresAt };
  if (!(await tokens.add(token)))
    throw new Error(`A token named ${name} exists. Choose another name, or first run: beavers token revoke ${name}`);
  // Alone on standard output, for a script to take.
  process.stdout.write(`${secret}\n`);
  process.stderr.write(`${describe(token, createdAt)}\nCopy it now: it is not stored, and cannot be shown again.\n`);
  return 0;
}
