import * as prompts from '@clack/prompts';
import { DEFAULT_MODELS } from '../../model-settings.ts';
import { slackAppLink } from '../../setup/slack-app.ts';
import type { Setting, Values } from './flags.ts';
import type { Step } from './steps.ts';

export const INTERRUPTED = 130;

export interface Asking {
  /** All that is known so far. */
  known: Values;
  /** Takes each answer as it is given. */
  entered: Values;
  /** The last values failed their check. */
  again: boolean;
}

export async function answer<Value>(pending: Promise<Value>): Promise<Exclude<Value, symbol>> {
  const value = await pending;
  if (prompts.isCancel(value)) process.exit(INTERRUPTED);
  return value as Exclude<Value, symbol>;
}

const required = (value?: string) =>
  value?.trim() ? undefined : 'This is needed. Ctrl-C stops, and keeps your answers.';
const unquoted = (value = '') => value.trim().replace(/^["'“‘](.*)["'”’]$/, '$1');

async function secret({ known, entered, again }: Asking, setting: Setting, message: string, optional = false) {
  if (known[setting] && !again) return;
  const keeps = known[setting] ? ' (Enter tries the same one again)' : '';
  const validate = optional || keeps ? undefined : required;
  entered[setting] =
    unquoted(await answer(prompts.password({ message: message + keeps, validate }))) || known[setting] || '';
}

async function text({ known, entered }: Asking, setting: Setting, message: string, initial?: string, optional = false) {
  const options = { message, initialValue: initial ?? known[setting], validate: optional ? undefined : required };
  entered[setting] = unquoted(await answer(prompts.text(options)));
}

const choose = <Value extends string>(message: string, labels: Record<Value, string>, initialValue?: NoInfer<Value>) =>
  answer(
    prompts.select<string>({
      message,
      initialValue,
      options: Object.entries<string>(labels).map(([value, label]) => ({ value, label })),
    }),
  ) as Promise<Value>;

/** On a line of its own and unwrapped, so that the terminal can open it. */
function link(lead: string, address: string): void {
  prompts.log.step(lead);
  console.log(`\n${address}\n`);
}

async function github(asking: Asking): Promise<void> {
  const { known, entered, again } = asking;
  const kind = await choose(
    'How should it reach GitHub?',
    {
      token: 'With a personal token (quickest)',
      app: 'As a GitHub App (safer)',
      none: 'Not at all: local folders only',
    },
    known.GITHUB_APP_ID ? 'app' : 'token',
  );
  const site = known.GITHUB_API_URL?.replace(/\/api\/v3\/?$/, '') ?? 'https://github.com';
  // An App would be used in place of a token.
  if (kind !== 'app') Object.assign(entered, { GITHUB_APP_ID: '', GITHUB_APP_PRIVATE_KEY: '' });
  if (kind === 'none') entered.GITHUB_TOKEN = '';
  if (kind === 'token') {
    if (!again)
      link('Make a token with the repo scope:', `${site}/settings/tokens/new?scopes=repo&description=Beavers`);
    await secret(asking, 'GITHUB_TOKEN', 'GitHub token');
  }
  if (kind !== 'app') return;
  const grants =
    'contents=write&pull_requests=write&issues=write&checks=read&statuses=read&actions=read&deployments=read';
  if (!again) {
    link(
      'Create the App, generate a private key, and install it on your repositories.\nFor an organisation, put /organizations/NAME before /settings:',
      `${site}/settings/apps/new?name=Beavers&public=false&webhook_active=false&${grants}`,
    );
  }
  await text(asking, 'GITHUB_APP_ID', 'App ID');
  await text(asking, 'GITHUB_APP_PRIVATE_KEY', "The path of the App's .pem file", '');
}

async function model(asking: Asking): Promise<void> {
  const { known } = asking;
  const labels = {
    anthropic: 'Anthropic',
    openai: 'OpenAI',
    'openai-compatible': 'A compatible server, such as Ollama',
  };
  const before = (Object.keys(labels) as (keyof typeof labels)[]).find((one) =>
    known.BEAVERS_MODEL?.startsWith(`${one}/`),
  );
  const provider = await choose('Whose model?', labels, before);
  const key = provider === 'anthropic' ? 'ANTHROPIC_API_KEY' : 'OPENAI_API_KEY';
  const compatible = provider === 'openai-compatible';
  if (compatible) await text(asking, 'OPENAI_BASE_URL', 'Its address, such as http://localhost:11434/v1');
  // The address that was given for a compatible server must not be sent OpenAI's key.
  else if (before === 'openai-compatible') asking.entered.OPENAI_BASE_URL = '';
  const usual = compatible ? `${provider}/` : DEFAULT_MODELS[key];
  await text(asking, 'BEAVERS_MODEL', 'Which model?', provider === before ? known.BEAVERS_MODEL : usual);
  await secret(asking, key, compatible ? 'Its API key, if it has one' : `${labels[provider]} API key`, compatible);
}

export const QUESTIONS: Record<Step['name'], (asking: Asking) => Promise<void>> = {
  'Slack bot token'(asking) {
    if (!asking.again) link('Create the Slack app from this link, then choose Install to Workspace:', slackAppLink());
    return secret(asking, 'SLACK_BOT_TOKEN', 'Bot User OAuth Token, from OAuth & Permissions (xoxb-…)');
  },
  'Slack app token'(asking) {
    if (!asking.again)
      prompts.log.step('Under Basic Information, App-Level Tokens, generate one with connections:write.');
    return secret(asking, 'SLACK_APP_TOKEN', 'App-level token (xapp-…)');
  },
  GitHub: github,
  async Repositories(asking) {
    const choices = { list: 'Edit the list, or try it again', github: 'Reach GitHub with another token or App' };
    if (asking.again && (await choose('What now?', choices)) === 'github') return github(asking);
    return text(asking, 'BEAVERS_REPOS', 'Which repositories? owner/name, owner/* or folders, with commas between');
  },
  Model: model,
  Owner: (asking) => text(asking, 'BEAVERS_OWNER', "The owner's Slack member ID (on a profile: ⋮, Copy member ID)"),
  People: (asking) =>
    text(
      asking,
      'access.people',
      'Who may use it, and so read these repositories? Member IDs, or Enter for everyone',
      undefined,
      true,
    ),
  Approvers: (asking) =>
    text(
      asking,
      'approvers',
      'Who may approve changes besides the owner? Member IDs, "everyone", or Enter for nobody',
      undefined,
      true,
    ),
};
