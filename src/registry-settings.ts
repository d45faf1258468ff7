import { z } from 'zod';
import type { PrivateSources, SourceCredential } from '../ports/package-source.ts';

/** The redactor learns nothing shorter. */
const SHORTEST_TOKEN = 12;
const MOVE_TOKEN = "Put the token in a variable, in the environment or the home's .env, and name that in token_env";
const NAMES_KEY = { npm: 'scopes', pypi: 'packages', go: 'modules' } as const;
const OWN_KEY = /^(SLACK_|ANTHROPIC_|OPENAI_|E2B_|GITHUB_(APP|WEBHOOK)_|BEAVERS_(SIGNING_KEY|DATABASE_URL)$)/;
/** Many tokens are valid names too, but no name has so long a word. */
const VARIABLE_NAME = /^(?!.*[A-Z\d]{20})[A-Z_]\w*$/;

const text = z.string().trim();
const pasted = z.never(`must not be in this file. ${MOVE_TOKEN}`).optional();

const address = text
  .refine((given) => /^https?:\/\//i.test(given) && URL.canParse(given), {
    error: 'must be an address that starts with https:// or http://',
    abort: true,
  })
  .transform((given) => new URL(given))
  .refine((url) => !(url.username || url.password || url.search), `must hold no login and no query. ${MOVE_TOKEN}`)
  .transform(({ origin, pathname }) => origin + pathname.replace(/\/*$/, '/'));

const listOf = (name: z.ZodString) =>
  z.preprocess((given) => (typeof given === 'string' ? [given] : given), z.array(name)).default([]);

const scope = text
  .toLowerCase()
  .overwrite((name) => name.replace(/^@?/, '@').replace(/\/\*?$/, ''))
  .regex(/^@[\w.-]+$/, 'must be an npm scope, such as @acme');
const pythonName = text
  .toLowerCase()
  .regex(/^[a-z\d][\w.-]*\*?$/, 'must be a package name, or the start of some, such as acme-*');
const modulePrefix = text
  .overwrite((prefix) => prefix.replace(/\/\*?$/, ''))
  .regex(/^[\w-]+(\.[\w-]+)+(\/[\w.~-]+)*$/, 'must be the start of a module path, such as example.com/acme');

const registry = z
  .strictObject({
    kind: text.toLowerCase().pipe(z.enum(['npm', 'pypi', 'go'])),
    url: address,
    files_url: address.optional(),
    scopes: listOf(scope),
    packages: listOf(pythonName),
    modules: listOf(modulePrefix),
    token_env: text
      .toUpperCase()
      .overwrite((name) => name.replace(/^\$\{?|\}$/g, ''))
      .regex(VARIABLE_NAME, `must be a variable's name, such as NPM_TOKEN, and never the token. ${MOVE_TOKEN}`)
      .refine((name) => !OWN_KEY.test(name), "names one of Beavers' own keys. Name a token that the registry issued")
      .optional(),
    user: text.regex(/^[^:]+$/, `must be a user name alone. ${MOVE_TOKEN}`).optional(),
    token: pasted,
    password: pasted,
  })
  .superRefine((entry, context) => {
    const own = NAMES_KEY[entry.kind];
    for (const key of Object.values(NAMES_KEY)) {
      if (key !== own && entry[key].length > 0) context.addIssue(`is ${entry.kind}, which takes ${own}, not ${key}`);
    }
    if (entry.kind === 'go' && entry.modules.length === 0) {
      context.addIssue('needs modules, such as ["example.com/acme"], to keep them from the public sum database');
    }
    if (entry.token_env && /^https:/.test(entry.url) && /^http:/.test(entry.files_url ?? '')) {
      context.addIssue('has an https url, but its files_url would get the token unencrypted. Start that with https://');
    }
    if (entry.user && !entry.token_env) context.addIssue(`has a user but no token_env. ${MOVE_TOKEN}`);
  });

type Registry = z.infer<typeof registry>;

const namesOf = (entry: Registry) => entry[NAMES_KEY[entry.kind]];

/** The `[[registries]]` of `beavers.toml`. */
export const registrySettings = z
  .array(registry, 'must be a list. Start each entry with [[registries]]')
  .superRefine((entries, context) => {
    const claims = entries.flatMap((entry) => {
      const names = namesOf(entry).length > 0 ? namesOf(entry) : [`every ${entry.kind} package`];
      return [entry.url, ...new Set(names)];
    });
    const twice = claims.find((claim, index) => claims.indexOf(claim) !== index);
    if (twice) context.addIssue(`has two entries for ${twice}. Give each its own url and its own names`);
  })
  .default([]);

/** The forms in which a token travels, or may be echoed. */
export function spellingsOf(token: string, user?: string): string[] {
  const encoded = [token, ...(user ? [`${user}:${token}`] : [])].map((plain) => base64(plain).replace(/=+$/, ''));
  return [...new Set([token, encodeURIComponent(token), token.replaceAll('/', '\\/'), ...encoded])];
}

const base64 = (plain: string) => Buffer.from(plain).toString('base64');

/** `ownKeys` are the values that no registry may be sent, whatever variable holds them. */
export function privateSources(
  entries: Registry[],
  demand: (variable: string, fix: string) => string,
  ownKeys: string[],
): PrivateSources {
  function credentialOf({ url, files_url, user }: Registry, variable: string): SourceCredential {
    const token = demand(variable, `beavers.toml names it as token_env for ${new URL(url).host}`);
    if (ownKeys.includes(token)) {
      throw new Error(`${variable} holds one of Beavers' own keys. Set it to a token that the registry issued.`);
    }
    if (token.length < SHORTEST_TOKEN || !/^[!-~]+$/.test(token)) {
      throw new Error(
        `${variable} must be one word of at least ${SHORTEST_TOKEN} plain characters, or it cannot be kept out of ` +
          'what Beavers shows. Set it to an access token of the registry, with no "Bearer" before it.',
      );
    }
    const secrets = spellingsOf(token, user);
    if (secrets.some((secret) => `${url} ${files_url}`.includes(secret))) {
      throw new Error(`An address under [[registries]] in beavers.toml holds the value of ${variable}. Take it out.`);
    }
    return { authorization: user ? `Basic ${base64(`${user}:${token}`)}` : `Bearer ${token}`, secrets };
  }

  return {
    sources: entries.map((entry) => {
      const { kind, url, files_url: filesUrl, token_env: tokenEnv } = entry;
      return { kind, url, filesUrl, names: namesOf(entry), tokenEnv };
    }),
    credentials: Object.fromEntries(
      entries.flatMap((entry) => (entry.token_env ? [[entry.url, credentialOf(entry, entry.token_env)]] : [])),
    ),
  };
}
