import { expect, test } from 'vitest';
import { scripted, setUp } from '../support/beavers.ts';

const NO_SLACK = { SLACK_BOT_TOKEN: '', SLACK_APP_TOKEN: '' };

/** What a newcomer does wrong, the command that they run next, and the fix that it must name. */
const MISTAKES = [
  ['serving before any set-up', 'serve', () => ({ env: NO_SLACK }), /run: beavers init/],
  [
    'the two Slack tokens swapped',
    'init',
    ({ slack }) => ({ env: { SLACK_BOT_TOKEN: slack.appToken, SLACK_APP_TOKEN: slack.botToken } }),
    /must start with xoxb-, and holds the app's other token\. Copy the Bot User OAuth Token/,
  ],
  [
    'a token copied with its ellipsis',
    'init',
    () => ({ env: { SLACK_BOT_TOKEN: 'xoxb-123…' } }),
    /stray character\. Copy/,
  ],
  ['a name for the owner', 'init', () => ({ env: { BEAVERS_OWNER: '@alice' } }), /"Copy member ID"/],
  [
    "the bot's ID for the owner",
    'init',
    ({ slack }) => ({ env: { BEAVERS_OWNER: slack.botUserId } }),
    /is a bot\. Name a person/,
  ],
  [
    'repositories with no commas',
    'init',
    () => ({ env: { BEAVERS_REPOS: 'acme/shop acme/web' } }),
    /Separate entries with commas/,
  ],
  [
    "a key that is not the App's",
    'init',
    (t) => ({ env: { ...t.asApp(), GITHUB_APP_ID: '1' } }),
    /no App with this GITHUB_APP_ID\. Copy the App ID/,
  ],
  [
    'a model with no provider',
    'serve',
    () => ({ env: { BEAVERS_MODEL: 'claude-sonnet-4-6' } }),
    /Did you mean anthropic\/claude-sonnet-4-6\?/,
  ],
  [
    'a model server without its /v1',
    'init',
    ({ model }) => ({
      env: { BEAVERS_MODEL: 'ollama/llama3', OPENAI_BASE_URL: model.url, OPENAI_API_KEY: model.apiKey },
    }),
    /Check BEAVERS_MODEL and OPENAI_BASE_URL/,
  ],
  ['an account with no credit', 'init', ({ model }) => model.setScript(() => ({ status: 402 })), /Add credit/],
  [
    'a misspelt variable',
    'serve',
    () => ({ env: { BEAVERS_REPOS: '' }, files: { '.env': '\nBEAVERS_REPO=acme/shop' } }),
    /line 2: BEAVERS_REPO is not a setting.*nearest is BEAVERS_REPOS/,
  ],
  [
    'an old export that hides the saved token',
    'doctor',
    ({ github }) => ({ env: { GITHUB_TOKEN: 'old' }, files: { '.env': `GITHUB_TOKEN=${github.token}` } }),
    /unset GITHUB_TOKEN/,
  ],
  [
    'approvers added at the end of the file',
    'serve',
    () => ({ files: { 'beavers.toml': '[limits]\nturns = 5\napprovers = ["U012AB3CD"]' } }),
    /"limits.approvers"\. Move it above the first \[section\]/,
  ],
  [
    'text with no quotes',
    'serve',
    () => ({ files: { 'beavers.toml': 'coder = codex' } }),
    /line 1: .*Put text in quotes/,
  ],
  [
    'a misspelt repository in beavers.toml',
    'serve',
    () => ({ files: { 'beavers.toml': '[repos."acme/shoop"]' } }),
    /Did you mean "acme\/shop"\?/,
  ],
  ['a misspelt command', 'docter', () => ({}), /Did you mean doctor\?/],
];

test.each(MISTAKES)('%s', async (_, command, mistake, fix) => {
  const t = await setUp(scripted({}));
  const { env, files = {} } = mistake(t) ?? {};
  for (const [name, text] of Object.entries(files)) t.writeHome(name, text);
  const { code, stdout, stderr } = await t.cli([command], { env });
  expect([code, stdout + stderr]).toEqual([1, expect.stringMatching(fix)]);
});

test('an app that was made by hand, and lacks a scope', async () => {
  const t = await setUp(scripted({}), { slack: { scopes: ['app_mentions:read', 'users:read'] } });
  expect((await t.cli(['init'])).stderr).toMatch(/lacks the scopes .*chat:write.*reinstall it/);
});
