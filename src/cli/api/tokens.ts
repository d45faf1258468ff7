import type { AuditedCall, Token } from '../../../ports/api-store.ts';
import { hasExpired } from '../../api/tokens.ts';
import { composeTokens } from '../../compose/api-tokens.ts';
import { Config } from '../../config.ts';
import { moment } from '../../text.ts';

const LOG_LINES = 200;

const open = () => composeTokens(new Config(process.env));

function print<Row>(rows: Row[], json: boolean | undefined, lineOf: (row: Row) => string, none: string): number {
  process.stdout.write(`${json ? JSON.stringify(rows) : rows.map(lineOf).join('\n') || none}\n`);
  return 0;
}

export function describe(token: Omit<Token, 'id'>, now: number): string {
  const { name, scopes, repos, expiresAt } = token;
  const ending = expiresAt ? `${hasExpired(token, now) ? 'expired' : 'expires'} ${moment(expiresAt)}` : 'never expires';
  return `${name}: may ${scopes.join(', ')}; in ${repos?.join(', ') ?? 'all repositories'}; ${ending}`;
}

export async function list({ json }: { json?: boolean }): Promise<number> {
  const { tokens, clock } = await open();
  const all = (await tokens.list()).map(({ id: _, ...token }) => token);
  const none = 'There are no tokens. Make one with: beavers token create NAME';
  return print(all, json, (token) => describe(token, clock.now()), none);
}

export async function revoke(name: string): Promise<number> {
  if (!(await (await open()).tokens.remove(name)))
    throw new Error('No token has that name. See them all with: beavers token list');
  process.stdout.write(`Revoked ${name}.\n`);
  return 0;
}

export async function log(name: string | undefined, { json }: { json?: boolean }): Promise<number> {
  const lineOf = ({ at, token, tool, input, ok, ms }: AuditedCall) =>
    `${moment(at)}  ${token}  ${ok ? 'ok' : 'failed'}  ${ms} ms  ${tool} ${input}`;
  const calls = await (await open()).calls.latest(LOG_LINES, name);
  return print(calls.reverse(), json, lineOf, 'No calls are on record.');
}
