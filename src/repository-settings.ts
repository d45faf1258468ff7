import { z } from 'zod';
import { slackChannelId } from './slack-ids.ts';

const words = z.string().trim().min(1);
export const minutes = z
  .number()
  .positive()
  .max(24 * 60);

const innerFolder = words.refine(
  (folder) => !/^\/|(^|\/)\.\.(\/|$)/.test(folder),
  'must be a folder of the repository',
);

const check = z.strictObject({
  name: words.max(60),
  run: words,
  folder: innerFolder.default('.'),
  paths: z.array(words).min(1).optional(),
  minutes: minutes.optional(),
});

const knownService = z
  .string()
  .overwrite((name) => name.trim().toLowerCase().replace('postgresql', 'postgres'))
  .pipe(z.enum(['postgres', 'redis']));
const ownService = z.strictObject({ name: words.regex(/^[\w-]+$/), run: words, ready: words });
const service = z.union(
  [knownService, ownService],
  'must be "postgres", "redis" or { name = "…", run = "…", ready = "…" }',
);

const toolchain = words.regex(
  /^(node@\d+(\.\d+){0,2}|go@\d+\.\d+(\.\d+)?|\/.+)$/,
  'must be like node@22 or go@1.23, or the full path of a folder that has a bin',
);

const variable = z.string().regex(/^[A-Za-z_]\w*$/, 'must be a name of letters, digits and underscores');

const BRANCH = /^(?!refs\/|HEAD$|.*(\.\.|\.lock(\/|$)|\.$))[\w{][\w.{}-]*(\/[\w{][\w.{}-]*)*$/;

const pattern = (names: string[]) =>
  words
    .max(100)
    .refine(
      (text) => !/[{}\n]/.test(text.replaceAll(new RegExp(`\\{(${names.join('|')})\\}`, 'g'), '')),
      `may use only ${names.map((name) => `{${name}}`).join(', ')}`,
    );

/** A job that GitHub's events start. It is on once it has a channel. */
const job = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z
    .strictObject(
      { channel: slackChannelId, ...shape },
      {
        error: ({ code }) =>
          code === 'invalid_type'
            ? 'must name its Slack channel, as in { channel = "C012AB3CD" }, or be left out'
            : undefined,
      },
    )
    .optional();

const reviewer = z
  .string()
  .overwrite((name) => name.trim().replace(/^@/, '').toLowerCase())
  .regex(/^\w[\w-]*(\[bot\]|\/[\w.-]+)?$/, 'must be a GitHub login, or a team such as acme/reviewers');

/** One `[repos."owner/name"]` section of `beavers.toml`. */
export const repositorySettings = z
  .strictObject({
    approval: z.boolean().default(true),
    setup: z.string().optional(),
    test: z.string().optional(),
    checks: z.array(check).max(100).optional(),
    toolchains: z.array(toolchain).default([]),
    env: z.record(variable, z.union([z.string(), z.number(), z.boolean()]).transform(String)).default({}),
    services: z.array(service).default([]),
    verify_in_ci: z.boolean().default(false),
    branch: pattern(['slug', 'id', 'login'])
      .regex(BRANCH, 'must be a branch name, of letters, digits and - _ . /')
      .default('beavers/{slug}-{id}'),
    title: pattern(['summary', 'slug', 'id', 'login']).default('{summary}'),
    ci_failures: job({}),
    triage: job({}),
    review: job({
      on_open: z.boolean().default(false),
      reviewers: z.array(reviewer).default([]),
      command: words.toLowerCase().max(100).default('/beavers review'),
    }),
    review_comments: z.boolean().default(false),
  })
  .refine(
    ({ test, checks }) => test === undefined || !checks,
    'has both test and checks. Make the test one of the checks',
  );

export type RepositorySettings = z.infer<typeof repositorySettings>;

export function settingsFinder(repos: Record<string, RepositorySettings>): (repo: string) => RepositorySettings {
  const byName = new Map(Object.entries(repos).map(([name, settings]) => [name.trim().toLowerCase(), settings]));
  const defaults = repositorySettings.parse({});
  return (repo) => byName.get(repo.toLowerCase()) ?? defaults;
}

export const toolchainFolders = (repos: Record<string, RepositorySettings>): string[] =>
  Object.values(repos).flatMap(({ toolchains }) => toolchains.filter((entry) => entry.startsWith('/')));
