import type { ServerAddress } from '../../ports/outside-tools.ts';
import type { Config } from '../config.ts';
import type { ServerSettings } from '../mcp-settings.ts';
import { spellingsOf } from '../registry-settings.ts';
import type { Redactor } from '../secrets/redactor.ts';

/** The redactor learns nothing shorter. */
const SHORTEST_TOKEN = 12;

/** Where a server is, with its tokens, which the redactor learns. */
export function addressOf(name: string, settings: ServerSettings, config: Config, redactor: Redactor): ServerAddress {
  const table = `[mcp.${name}] in beavers.toml`;
  const ownKeys = config.secrets.filter((key) => key.length >= SHORTEST_TOKEN);

  function tokenIn(variable: string): string {
    const token = config.variable(variable, `${table} names it as token_env`);
    if (ownKeys.some((key) => token.includes(key))) {
      throw new Error(`${variable} holds one of Beavers' own keys. Give ${name} a token of its own.`);
    }
    if (token.length < SHORTEST_TOKEN || !/^[!-~]+$/.test(token)) {
      throw new Error(
        `${variable} must be one word of at least ${SHORTEST_TOKEN} plain characters, or it cannot be kept out of what ` +
          `Beavers shows. Set it to the token, with no "Bearer" before it. A value that is no secret goes in env.`,
      );
    }
    for (const spelling of spellingsOf(token)) redactor.learn(spelling);
    return token;
  }

  const tokens = settings.token_env.map(([given, variable]) => [given, tokenIn(variable)] as const);
  const { url, command = '', args = [], env, token_header: header, token_scheme: scheme } = settings;
  const written = JSON.stringify([url, args, env]);
  if (redactor.redactKnown(written) !== written) {
    throw new Error(`${table} holds the value of a token. Take it out, and name its variable in token_env.`);
  }
  if (!url) return { kind: 'program', command, args, env: { ...env, ...Object.fromEntries(tokens) } };
  const prefix = scheme ?? (header && !/^authorization$/i.test(header) ? '' : 'Bearer');
  const headers = tokens.map(([, token]) => [header ?? 'Authorization', `${prefix} ${token}`.trim()]);
  return { kind: 'http', url, headers: Object.fromEntries(headers) };
}
