import { z } from 'zod';

const MOVE_TOKEN = "Put the token in a variable, in the environment or the home's .env, and name that in token_env";
const LIST_TOOLS = "must list the server's tools that only read";
const OWN_KEY =
  /^(SLACK_(BOT|APP)_TOKEN|(ANTHROPIC|OPENAI|E2B)_API_KEY|GITHUB_(TOKEN|(APP|WEBHOOK)_\w+)|HF_TOKEN|BEAVERS_\w+)$/;
/** Many tokens are valid names too, but no name has so long a word. */
const VARIABLE_NAME = /^(?!.*[A-Z\d]{20})[A-Z_]\w*$/;
const SECRET_NAME = /(^|_)(TOKEN|SECRET|PASSWORD|(API|ACCESS|SECRET|PRIVATE)_?KEY)$/i;
const KEYS_OF = { url: ['token_header', 'token_scheme'], command: ['args', 'env'] } as const;

const text = z.string().trim();
const word = text.regex(/^[\w-]+$/, 'must be one word');
const pasted = z.never(`must not be in this file. ${MOVE_TOKEN}`).optional();
const listOf = <Item extends z.ZodType>(list: z.ZodArray<Item>) =>
  z.preprocess((given) => (typeof given === 'string' ? [given] : given), list);

// With no double underscore, which parts a server's name from its tools'.
const serverName = text
  .toLowerCase()
  .regex(/^(?=.{1,24}$)[a-z][a-z\d]*([_-][a-z\d]+)*$/, 'must be a name of at most 24 letters, digits and hyphens');
const channel = text
  .overwrite((id) => id.replace(/^<?#|>$/g, '').toUpperCase())
  .regex(/^([CGD](?=.*\d)[A-Z\d_]+|TERMINAL)$/, 'must be a Slack channel ID such as C012AB3CD, or "terminal"');

const bareName = (name: string) =>
  name
    .trim()
    .toUpperCase()
    .replace(/^\$\{?|\}$/g, '');
const variable = z
  .string()
  .overwrite(bareName)
  .regex(VARIABLE_NAME, `must be a variable's name, such as SENTRY_ACCESS_TOKEN, and never the token. ${MOVE_TOKEN}`)
  .refine((name) => !OWN_KEY.test(name), "names one of Beavers' own keys. Give the server a token of its own");

/** By the name under which the server gets each. Not a record, whose errors would show a pasted token as their key. */
const tokenVariables = z.preprocess(
  (given) => {
    if (typeof given === 'object' && !Array.isArray(given)) return Object.entries(given ?? {});
    return [given].flat().map((name) => [typeof name === 'string' ? bareName(name) : '', name]);
  },
  z.array(z.tuple([text, variable])),
);

const server = z
  .strictObject({
    url: text
      .refine((given) => /^https?:\/\//i.test(given) && URL.canParse(given), {
        error: 'must be an address that starts with https:// or http://',
        abort: true,
      })
      .refine((given) => !new URL(given).username && !new URL(given).password, `must hold no login. ${MOVE_TOKEN}`)
      .optional(),
    command: text
      .regex(/^(\/.+|[^\s/]+)$/, 'must be a program on the PATH, or a full path. Its arguments go in args')
      .optional(),
    args: z.array(z.string()).optional(),
    env: z
      .record(
        word.refine((name) => !SECRET_NAME.test(name), `looks like a secret. ${MOVE_TOKEN}`),
        z.union([z.string(), z.number(), z.boolean()]).transform(String),
      )
      .optional(),
    token_env: tokenVariables.default([]),
    token_header: word.optional(),
    token_scheme: word.optional(),
    token: pasted,
    headers: pasted,
    read_only_tools: listOf(
      z.array(text.regex(/^[^*]+$/, 'must name one tool in full'), LIST_TOOLS).min(1, LIST_TOOLS),
    ),
    channels: listOf(z.array(channel)).default([]),
    timeout_seconds: z.number().min(0.1).max(600).default(30),
  })
  .superRefine((entry, context) => {
    if (!entry.url === !entry.command) return context.addIssue('needs either a url or a command');
    const [own, other] = entry.url ? (['url', 'command'] as const) : (['command', 'url'] as const);
    for (const key of KEYS_OF[other]) if (entry[key]) context.addIssue(`has a ${own}, so it takes no ${key}`);
    if (entry.url && entry.token_env.length > 1) context.addIssue('has a url, so token_env names one variable');
  });

export type ServerSettings = z.infer<typeof server>;

/** The `[mcp.NAME]` tables of `beavers.toml`. */
export const mcpSettings = z
  .record(serverName, server, 'must be tables. Start each server with [mcp.NAME]')
  .default({});
