import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { expect, test } from 'vitest';
import { scripted, setUp } from '../support/beavers.ts';

test.each([
  [{ SLACK_BOT_TOKEN: '' }, /SLACK_BOT_TOKEN is not set.*OAuth/],
  [{ SLACK_BOT_TOKEN: 'xapp-wrong' }, /SLACK_BOT_TOKEN must start with xoxb-/],
  [{ SLACK_BOT_TOKEN: 'xoxb-wrong' }, /refused SLACK_BOT_TOKEN.*OAuth/],
  [{ SLACK_APP_TOKEN: 'xapp-wrong' }, /SLACK_APP_TOKEN.*connections:write/],
  [{ SLACK_API_URL: 'slack' }, /SLACK_API_URL is not an address/],
  [{ BEAVERS_OWNER: 'the owner' }, /BEAVERS_OWNER must be a Slack member ID/],
  [{ BEAVERS_OWNER: 'U0NOBODY' }, /BEAVERS_OWNER.*Copy member ID/],
  [{ BEAVERS_REPOS: 'acme/nothing' }, /BEAVERS_REPOS lists acme\/nothing.*Check the spelling/],
  [{ BEAVERS_REPOS: 'acme/shop acme/web' }, /BEAVERS_REPOS.*commas/],
  [{ BEAVERS_REPOS: '.' }, /not a git repository.*BEAVERS_REPOS/],
  [{ GITHUB_TOKEN: 'wrong' }, /GITHUB_TOKEN/],
  [{ GITHUB_APP_ID: '1' }, /GITHUB_APP_PRIVATE_KEY is not set/],
  [{ BEAVERS_MODEL: 'sonnet' }, /BEAVERS_MODEL.*provider\/model/],
  [{ BEAVERS_CODER_MODEL: 'openai/gpt' }, /OPENAI_API_KEY is not set/],
  [{ ANTHROPIC_API_KEY: 'wrong' }, /ANTHROPIC_API_KEY/],
  [{ BEAVERS_CONCURRENCY: '0' }, /BEAVERS_CONCURRENCY.*whole number/],
  [
    { SLACK_APP_TOKEN: '', GITHUB_TOKEN: '', ANTHROPIC_API_KEY: '' },
    /SLACK_APP_TOKEN.*\nGITHUB_TOKEN.*\nANTHROPIC_API_KEY/,
  ],
])('%j stops it with the setting and the fix', async (env, message) => {
  const t = await setUp(scripted({}));
  expect(await t.cli(['serve'], { env })).toEqual({ code: 1, stdout: '', stderr: expect.stringMatching(message) });
});

test.each([
  ['[limits]\nturn = 3', /beavers.toml: unknown key "limits.turn"/],
  ['[limits]\nturns = "many"', /beavers.toml: limits.turns: .*number/],
  ['approvers = ["someone"]', /approvers.0: must be "everyone", or a Slack member ID/],
  ['\n[limits\n', /beavers.toml, line 2/],
  ['[repos."acme/shoop"]\ntest = "true"', /acme\/shoop.*BEAVERS_REPOS/],
  [Buffer.from('\ufeffapprovers = []', 'utf16le'), /Save it as UTF-8/],
])('beavers.toml holding %j is refused by name', async (toml, message) => {
  const t = await setUp(scripted({}), { toml });
  expect(await t.cli(['serve'])).toMatchObject({ code: 1, stderr: expect.stringMatching(message) });
});

test('settings files work as people save them', async () => {
  const t = await setUp(scripted({ front: [{ text: 'Hello.' }] }), { toml: '\ufeff\r\n[limits]  \r\n  turns = 1\r\n' });
  const lines = [
    `\ufeffSLACK_BOT_TOKEN = ${t.slack.botToken} `,
    '',
    '# A comment',
    `export github_token="${t.github.token}"`,
    'BEAVERS_REPOS= https://github.com/Acme/Shop.git , ',
  ];
  t.writeHome('.env', lines.join('\r\n'));
  await t.serve({ SLACK_BOT_TOKEN: undefined, GITHUB_TOKEN: '', BEAVERS_REPOS: undefined });
  expect((await t.ask('Hi')).text).toMatch(/^Hello\.\n\nI stopped at my limit of 1 turn\./);
});

test('health follows the socket, and SIGTERM ends the process cleanly', async () => {
  const t = await setUp(scripted({}));
  const server = await t.serve();
  const health = () => fetch(server.healthUrl).then(async (response) => [response.status, await response.json()]);
  await expect.poll(health).toMatchObject([200, { status: 'ok', socket: 'connected', lastGap: null, queued: 0 }]);

  const restore = t.slack.intercept(({ method }) => (method === 'apps.connections.open' ? { status: 500 } : undefined));
  t.slack.dropSockets();
  await expect.poll(health).toMatchObject([503, { socket: 'disconnected', lastGap: { to: null } }]);
  restore();
  await expect.poll(health).toMatchObject([200, { socket: 'connected' }]);

  server.child.kill('SIGTERM');
  expect(await server.exited).toEqual([0, null]);
});

test('a second server on one home, a taken port and a newer database are each refused by name', async () => {
  const t = await setUp(scripted({}));
  const server = await t.serve();
  expect((await t.cli(['serve'])).stderr).toContain('Another Beavers is serving');
  const env = { BEAVERS_HOME: join(t.folder, 'second'), PORT: new URL(server.healthUrl).port };
  expect((await t.cli(['serve'], { env })).stderr).toContain('Set PORT');

  await server.kill();
  const db = new DatabaseSync(join(t.home, 'beavers.db'));
  db.exec('pragma user_version = 999');
  db.close();
  expect((await t.cli(['serve'])).stderr).toMatch(/format 999.*Upgrade Beavers/);
});
