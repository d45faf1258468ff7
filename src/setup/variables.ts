import { distance } from 'fastest-levenshtein';
import { nearest } from './nearest.ts';

export type Variables = Record<string, string | undefined>;

export const SECRETS = [
  'SLACK_BOT_TOKEN',
  'SLACK_APP_TOKEN',
  'GITHUB_TOKEN',
  'GITHUB_APP_PRIVATE_KEY',
  'ANTHROPIC_API_KEY',
  'OPENAI_API_KEY',
  'E2B_API_KEY',
  'HF_TOKEN',
  'BEAVERS_DATABASE_URL',
  'GITHUB_WEBHOOK_SECRET',
];

/** Every variable that `.env` may set, apart from `OTEL_*` and those that `beavers.toml` names. */
export const VARIABLES = [
  ...SECRETS,
  'ANTHROPIC_BASE_URL',
  'BEAVERS_CODER_MODEL',
  'BEAVERS_CONCURRENCY',
  'BEAVERS_CURATOR_MODEL',
  'BEAVERS_HOST',
  'BEAVERS_MEMORY_REMOTE',
  'BEAVERS_MODEL',
  'BEAVERS_OWNER',
  'BEAVERS_PUBLIC_URL',
  'BEAVERS_REPOS',
  'BEAVERS_SIGNING_KEY',
  'BEAVERS_VOLUME',
  'E2B_API_URL',
  'E2B_DOMAIN',
  'E2B_SANDBOX_URL',
  'GITHUB_API_URL',
  'GITHUB_APP_ID',
  'HF_ENDPOINT',
  'OPENAI_BASE_URL',
  'PORT',
  'SLACK_API_URL',
];

const OURS = /^(BEAVERS|SLACK|GITHUB)_/;
const USUAL_SLIPS: Variables = { GH_TOKEN: 'GITHUB_TOKEN', GITHUB_PAT: 'GITHUB_TOKEN', BEAVERS_PORT: 'PORT' };

/** What is wrong with a name in `.env`, if it looks meant for Beavers and does nothing. */
export function doubtAboutName(name: string): string | undefined {
  if (name === 'BEAVERS_HOME') return 'BEAVERS_HOME has no effect inside the home. Set it in the environment.';
  if (VARIABLES.includes(name)) return undefined;
  const meant = USUAL_SLIPS[name] ?? nearest(name, VARIABLES)?.name ?? '';
  const looksOurs = OURS.test(name) || name in USUAL_SLIPS || (name.length > 8 && distance(name, meant) <= 2);
  return looksOurs
    ? `${name} is not a setting, and is ignored. The nearest is ${meant}. Rename or remove it.`
    : undefined;
}
