import { mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { gitIn, SHOP } from '../../standins/sample-repository.ts';
import { scripted, setUp } from '../support/beavers.ts';
import { clockOf } from '../support/clock.ts';
import { useCachedCoders } from '../support/coders.ts';
import { journalOf, startTracker, TRACKER_PROGRAM } from '../support/mcp.ts';
import { hasPostgres, usePostgres } from '../support/postgres.ts';

const newDatabase = usePostgres();

async function examine(t, env = {}) {
  const { code, stdout } = await t.cli(['doctor', '--json'], { env });
  const { ok, checks } = JSON.parse(stdout);
  expect(code).toBe(ok ? 0 : 1);
  const found = {};
  for (const { name, status, detail } of checks) found[name] = `${found[name] ?? ''}${status}: ${detail}\n`;
  return { ok, found, stdout };
}

const matching = (patterns) =>
  Object.fromEntries(Object.entries(patterns).map(([name, one]) => [name, expect.stringMatching(one)]));

test('beside a running server everything passes, and nothing is written to Slack or GitHub', async () => {
  const t = await setUp(scripted({ front: [{ text: 'Still here.' }] }), {
    env: { BEAVERS_CURATOR_MODEL: 'anthropic/small' },
  });
  await t.serve();
  const [slackBefore, githubBefore] = [t.slack.calls.length, t.github.requests.length];
  const { code, stdout, stderr } = await t.cli(['doctor']);
  expect([code, stdout.match(/(?<=^✓ )[^:]+/gm).join(', ')]).toEqual([
    0,
    'Settings, Slack bot token, Slack app token, Owner, Repository acme/shop, Model, Curator model, Disk, Database, Sandbox, Memory',
  ]);
  expect(stderr).toContain('Checking: ');
  const methods = t.slack.calls.slice(slackBefore).map(({ method }) => method);
  expect(
    methods.filter((method) => !/^(auth\.test|users\.|apps\.connections\.open|conversations\.(hi|re|in))/.test(method)),
  ).toEqual([]);
  expect(new Set(t.github.requests.slice(githubBefore).map(({ method }) => method))).toEqual(new Set(['GET']));
  expect(t.slack.socketCount()).toBe(1);
  expect(readdirSync(t.home).filter((name) => /planted|write-check/.test(name))).toEqual([]);
  expect((await t.ask('Hello')).text).toContain('Still here.');
});

test('with everything broken, each check still reports, with its fix and no secret', async () => {
  const t = await setUp(scripted({}), { toml: '[limits\n' });
  t.writeHome('beavers.db', 'This is not a database, and is long enough to show it.');
  const secret = 'xoxb-wrong-but-still-secret';
  const env = {
    SLACK_BOT_TOKEN: secret,
    SLACK_APP_TOKEN: '',
    GITHUB_TOKEN: 'wrong',
    ANTHROPIC_API_KEY: 'wrong',
    PORT: 'http',
  };
  const { ok, found, stdout } = await examine(t, env);
  expect(ok).toBe(false);
  expect(found).toMatchObject(
    matching({
      Settings: /failed: .*beavers.toml, line 1.*Write a section as[\s\S]*failed: PORT is "http"/,
      'Slack bot token': /failed: .*OAuth & Permissions/,
      'Slack app token': /failed: .*connections:write/,
      Owner: /^skipped/,
      'Repository acme/shop': /failed: .*create a new token/,
      Model: /failed: .*Set ANTHROPIC_API_KEY/,
      Database: /failed: .*beavers.db[\s\S]*backup/,
      Disk: /GB free/,
      Sandbox: /^ok/,
      Memory: /^ok/,
    }),
  );
  expect(stdout).not.toContain(secret);
});

test('what is not set up is said to be so, and fails nothing', async () => {
  const t = await setUp(scripted({}));
  const unset = ['SLACK_BOT_TOKEN', 'SLACK_APP_TOKEN', 'BEAVERS_OWNER', 'GITHUB_TOKEN', 'BEAVERS_REPOS'];
  const { ok, found } = await examine(t, Object.fromEntries(unset.map((name) => [name, ''])));
  expect([ok, found]).toMatchObject([
    true,
    matching({ Slack: /^skipped: Not set up/, Repositories: /^skipped: Not set up/ }),
  ]);
});

test('each repository is tried for reading and for publishing, under a token and under an App', async () => {
  const t = await setUp(scripted({}), { github: { appPermissions: { contents: 'write', pull_requests: 'read' } } });
  t.addRepository('acme/web', SHOP);
  const GITHUB_TOKEN = t.github.createToken({ access: 'read', repositories: ['acme/shop'] });
  expect((await examine(t, { GITHUB_TOKEN, BEAVERS_REPOS: 'acme/shop,acme/web' })).found).toMatchObject(
    matching({
      'Repository acme/shop': /^warning: It can be read, but publishing would fail.*write access to Contents/,
      'Repository acme/web': /^failed: .*GITHUB_TOKEN has access/,
    }),
  );
  const lacking = /^warning: .*lacks pull_requests=write/;
  expect((await examine(t, { ...t.asApp(), BEAVERS_REPOS: 'acme/*' })).found).toMatchObject(
    matching({ 'Repository acme/shop': lacking, 'Repository acme/web': lacking }),
  );
});

test('a sandbox that can see the host is caught', async () => {
  const t = await setUp(scripted({}));
  const TMPDIR = join(t.folder, 'shown');
  mkdirSync(TMPDIR);
  t.writeHome('beavers.toml', `[sandbox]\nreadable = ["${TMPDIR}"]\nhosts = ["127.0.0.1"]`);
  expect((await examine(t, { TMPDIR })).found.Sandbox).toMatch(
    /^failed: It read a file.*readable.*\nIt reached a listener.*hosts/,
  );
});

test('a home that cannot be used is a finding too', async () => {
  const t = await setUp(scripted({}));
  t.writeHome('file', '');
  expect((await examine(t, { BEAVERS_HOME: join(t.home, 'file') })).found).toMatchObject(
    matching({ Disk: /^failed: .*Set BEAVERS_HOME/, Model: /^ok/, Owner: /^ok/ }),
  );
});

test.runIf(hasPostgres)('PostgreSQL is checked too, and its password is never shown', async () => {
  const t = await setUp(scripted({}));
  gitIn(t.folder, 'init', '--quiet', '--bare', 'memory.git');
  const { url } = await newDatabase();
  const env = { BEAVERS_DATABASE_URL: url, BEAVERS_MEMORY_REMOTE: join(t.folder, 'memory.git') };
  expect((await examine(t, env)).found).toMatchObject(matching({ Database: /^ok: PostgreSQL/, Memory: /^ok/ }));
  const absent = url.replace('@/', ':a-long-password@/absent_');
  const { found, stdout } = await examine(t, { ...env, BEAVERS_DATABASE_URL: absent });
  expect(found).toMatchObject(matching({ Database: /^failed: .*that the database exists/, Sandbox: /^ok/ }));
  expect(stdout).not.toContain('a-long-password');
});

test('it finds what would stop a server, a sign-in or the first change', async () => {
  const t = await setUp(scripted({}), { toml: 'coder = "codex"' });
  t.writeHome('.env', 'BEAVERS_VOLUME=always\nBEAVERS_PUBLIC_URL=beavers.example.com');
  mkdirSync(join(t.home, 'prompts'));
  t.writeHome('prompts/front.md', '{{#open');
  const { found } = await examine(t);
  expect(found.Settings).toMatch(
    /^failed: BEAVERS_PUBLIC_URL must.*\nBEAVERS_VOLUME is "always".*\n.*front\.md: Unclosed.*\n$/,
  );
  expect(found.Coder).toMatch(/^failed: Codex cannot use anthropic\/scripted/);
});

test("at the day's cap it still tries the model, and says why nobody is answered", async () => {
  const t = await setUp(scripted({}), { toml: 'coder = "claude-code"\n[budget]\nday_tokens = 100' });
  useCachedCoders(t.home);
  clockOf(t).set('2031-03-04T15:00Z');
  await t.cli(['ask', 'Hi']);
  expect((await examine(t)).found).toMatchObject(
    matching({
      Model: /^ok/,
      Coder: /^ok: claude-code is installed/,
      Spend: /^warning: .*2031-03-05 00:00.*day_tokens/,
    }),
  );
});

test('each MCP server is tried on its own, no tool is called, and a program is ended', async () => {
  const token = 'plain-words-for-the-tracker';
  const t = await setUp(scripted({}), { env: { TRACKER_TOKEN: token } });
  const [tracker, refusing] = await Promise.all([startTracker(), startTracker()]);
  for (const { close } of [tracker, refusing]) onTestFinished(close);
  refusing.intercept = () => new Response(`\u001b[31mUnknown: ${token}`, { status: 500 });
  const journal = join(t.folder, 'journal');
  const servers = {
    program: `command = "${process.execPath}"\nargs = ["${TRACKER_PROGRAM}", "${journal}"]\nread_only_tools = ["get_issue"]`,
    misspelt: `url = "${tracker.url}"\nread_only_tools = ["get_issue", "get_isue"]`,
    refusing: `url = "${refusing.url}"\ntoken_env = "TRACKER_TOKEN"\nread_only_tools = ["get_issue"]`,
    tokenless: `url = "${tracker.url}"\ntoken_env = "MISSING_TOKEN"\nread_only_tools = ["get_issue"]`,
  };
  const sections = Object.entries(servers).map(([name, lines]) => `[mcp.${name}]\n${lines}`);
  t.writeHome('beavers.toml', sections.join('\n'));

  const { found, stdout } = await examine(t);
  expect(found).toMatchObject(
    matching({
      'MCP server program': /^ok: It offers 1 listed tool\./,
      'MCP server misspelt': /^warning: The tool get_isue is left out\..*Correct read_only_tools.*get_issue/,
      'MCP server refusing': /^warning: It cannot be used\..*500/,
      'MCP server tokenless': /^failed: .*MISSING_TOKEN/,
    }),
  );
  expect(stdout).not.toMatch(new RegExp(`${token}|u001b`));
  const [{ pid }, ...calls] = journalOf(journal);
  expect([tracker.calls, calls]).toEqual([[], []]);
  expect(() => process.kill(pid, 0)).toThrow('ESRCH');
});
