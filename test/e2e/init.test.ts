import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { parseEnv } from 'node:util';
import { expect, test } from 'vitest';
import { latch, REPO, ROOT, scripted, setUp } from '../support/beavers.ts';
import { inTerminal, KEYS } from '../support/terminal.ts';

const ADDRESSES = ['SLACK_API_URL', 'GITHUB_API_URL', 'ANTHROPIC_BASE_URL'];

/** Stand-ins, and a newcomer who has none of their settings yet. */
async function newcomer() {
  const t = await setUp(scripted({ front: [{ text: 'A scripted answer.' }] }));
  const kept = ['PATH', 'HOME', 'BEAVERS_HOME', 'HF_ENDPOINT', 'PORT'];
  const without = (more = []) =>
    Object.fromEntries(
      Object.keys(t.environment).flatMap((name) => ([...kept, ...more].includes(name) ? [] : [[name, undefined]])),
    );
  const read = (name) => readFileSync(join(t.home, name), 'utf8');
  return {
    ...{ ...t, without, read },
    saved: () => parseEnv(read('.env')),
    secrets: [t.slack.botToken, t.slack.appToken, t.github.token, t.model.apiKey],
    guided: (args = [], more = []) =>
      inTerminal(['init', ...args], { env: { ...t.environment, ...without([...ADDRESSES, ...more]) }, cwd: t.folder }),
  };
}

test('in a terminal, from nothing to a first answer in Slack, with a slip at each step', async () => {
  const t = await newcomer();
  const { answer, sees, screen, exited } = t.guided();
  await answer('Bot User OAuth Token, from', t.slack.appToken);
  await sees("holds the app's other token");
  await answer('Bot User OAuth Token, from', ` ${t.slack.botToken} `);
  await answer('App-level token (', 'xapp-wrong');
  await sees('Slack refused SLACK_APP_TOKEN');
  await answer('App-level token (', t.slack.appToken);
  await answer('How should it reach GitHub?');
  await answer('GitHub token', 'ghp_wrong');
  await sees('mistyped, expired or revoked');
  await answer('How should it reach GitHub?');
  await answer('GitHub token', t.github.token);
  await answer('Which repositories?', 'acme/sho');
  await sees('Check the spelling');
  await answer('What now?');
  await answer('Which repositories?', 'p');
  await answer('Whose model?');
  await answer('Which model?');
  await answer('Anthropic API key', t.model.apiKey);
  await answer("The owner's Slack member ID", t.slack.botUserId);
  await sees('is a bot');
  await answer("The owner's Slack member ID", KEYS.clear + t.owner);
  await answer('Who may use it', t.requester);
  await answer('Who may approve', 'Everyone');
  expect(await exited).toBe(0);

  const link = new URL(/https:\/\/api\.slack\.com\S+/.exec(screen())[0]);
  const manifest = JSON.parse(readFileSync(join(ROOT, 'slack-manifest.json'), 'utf8'));
  expect(JSON.parse(link.searchParams.get('manifest_json'))).toEqual(manifest);
  expect(screen()).toMatch(/Next:\s+1\. Run: beavers serve/);
  for (const secret of t.secrets) expect(screen()).not.toContain(secret.slice(-12));
  for (const name of ['.env', 'beavers.toml']) expect(statSync(join(t.home, name)).mode & 0o777).toBe(0o600);
  expect(t.read('beavers.toml')).toBe(`approvers = ["everyone"]\n[access]\npeople = ["${t.requester}"]\n`);

  await t.serve(t.without());
  expect((await t.ask('What is in our repositories?')).text).toContain('A scripted answer.');
});

test('Ctrl-C loses no answer, at a question or during a check, and the next run goes on from there', async () => {
  const t = await newcomer();
  const first = t.guided();
  await first.answer('Bot User OAuth Token, from', t.slack.botToken);
  const [reached, held] = [latch(), latch()];
  const restore = t.slack.intercept(({ method }) => {
    if (method !== 'apps.connections.open') return undefined;
    reached.resolve();
    return held.promise;
  });
  await first.answer('App-level token (', t.slack.appToken);
  await reached.promise;
  first.press(KEYS.interrupt);
  expect(await first.exited).toBe(130);
  restore();
  held.resolve();

  const second = t.guided();
  await second.answer('How should it reach GitHub?', KEYS.down);
  await second.answer('App ID', t.github.app.id);
  await second.sees('.pem file');
  second.press(KEYS.interrupt);
  expect(await second.exited).toBe(130);
  expect(second.screen()).toContain('To go on, run: beavers init');
  expect(t.saved()).toMatchObject({
    SLACK_BOT_TOKEN: t.slack.botToken,
    SLACK_APP_TOKEN: t.slack.appToken,
    GITHUB_APP_ID: t.github.app.id,
  });

  writeFileSync(join(t.folder, 'app.pem'), t.github.app.privateKey);
  const third = t.guided(
    ['--repos', REPO, '--people', 'everyone', '--approvers', t.requester],
    ['ANTHROPIC_API_KEY', 'BEAVERS_OWNER'],
  );
  await third.answer('How should it reach GitHub?');
  await third.answer('App ID');
  await third.answer('.pem file', 'app.pem');
  expect(await third.exited).toBe(0);
  expect(t.saved().GITHUB_APP_PRIVATE_KEY).toBe(t.github.app.privateKey.trim());
  expect((await t.cli(['ask', 'Hello'], { env: t.without() })).stdout).toContain('A scripted answer.');
});

test('in a terminal, a saved setting is replaced only after a yes', async () => {
  const t = await newcomer();
  await t.cli(['init', '--people', 'everyone', '--approvers', 'everyone']);
  for (const [key, owner] of [
    ['n', t.owner],
    ['y', t.requester],
  ]) {
    const run = t.guided(['--owner', t.requester]);
    await run.sees('Replace BEAVERS_OWNER in');
    run.press(key);
    expect([await run.exited, t.saved().BEAVERS_OWNER]).toEqual([0, owner]);
  }
});

test('without a terminal, flags and the environment are enough for a first answer', async () => {
  const t = await newcomer();
  const env = { BEAVERS_REPOS: undefined, BEAVERS_OWNER: undefined, OPENAI_API_KEY: 'for-another-program' };
  const { code, stdout, stderr } = await t.cli(['init', '--repos', 'acme/*', '--owner', t.owner], { env });
  expect([code, stdout]).toEqual([0, expect.stringMatching(/✓ Repository acme\/shop[\s\S]*beavers serve/)]);
  for (const secret of t.secrets) expect(stdout + stderr).not.toContain(secret);
  expect(t.saved().OPENAI_API_KEY).toBeUndefined();
  expect(readdirSync(t.home)).toEqual(['.env']);
  await t.serve(t.without());
  expect((await t.ask('Hello')).text).toContain('A scripted answer.');
});

test('every missing or wrong value is named at once, and nothing is saved', async () => {
  const t = await newcomer();
  const missing = await t.cli(['init'], { env: t.without() });
  expect(missing.code).toBe(1);
  expect(missing.stderr.match(/(?<=or give )--[\w-]+/g).join(' ')).toBe(
    '--slack-bot-token --slack-app-token --github-token --repos --anthropic-api-key --owner',
  );
  const wrong = await t.cli(['init', '--approvers', 'alice', '--repos', 'acme/nothing'], {
    env: { ANTHROPIC_API_KEY: 'wrong' },
  });
  expect(wrong.stderr).toMatch(/acme\/nothing.*\n.*ANTHROPIC_API_KEY.*\n.*approvers must be.*\n\nNothing was saved/);
  expect(existsSync(t.home)).toBe(false);
});

test('existing files keep their settings unless forced, and always their comments, line endings and links', async () => {
  const t = await newcomer();
  const env = `# Ours\r\nexport BEAVERS_OWNER="${t.requester}" # on call\r\nNOTE=kept\r\n`;
  const toml = '# Policy\napprovers = ["U0GONE"] # leads\n\n[access] # who\nguests = true\n';
  mkdirSync(t.home);
  writeFileSync(join(t.folder, 'linked.env'), env);
  symlinkSync(join(t.folder, 'linked.env'), join(t.home, '.env'));
  t.writeHome('beavers.toml', toml);
  const args = ['init', '--owner', t.owner, '--approvers', t.requester, '--people', t.owner];

  expect((await t.cli(args)).stderr).toMatch(/BEAVERS_OWNER: .*add --force.*\n.*approvers: .*add --force/);
  expect([t.read('.env'), t.read('beavers.toml')]).toEqual([env, toml]);
  const unflagged = await t.cli(['init', '--approvers', 'U0GONE']);
  expect([unflagged.code, t.read('.env')]).toEqual([1, env]);

  expect((await t.cli([...args, '--force'])).code).toBe(0);
  expect(t.read('.env')).toContain(`# Ours\r\nexport BEAVERS_OWNER=${t.owner} # on call\r\nNOTE=kept\r\nSLACK_`);
  expect(lstatSync(join(t.home, '.env')).isSymbolicLink()).toBe(true);
  expect(t.read('beavers.toml')).toBe(
    `# Policy\napprovers = ["${t.requester}"] # leads\n\n[access] # who\npeople = ["${t.owner}"]\nguests = true\n`,
  );

  const exported = await t.cli(['init'], { env: { BEAVERS_OWNER: t.requester } });
  expect([exported.stderr, t.saved().BEAVERS_OWNER]).toEqual([expect.stringContaining('unset BEAVERS_OWNER'), t.owner]);
});

test('--no-slack with a folder needs only a model, and an outage stops nothing', async () => {
  const t = await newcomer();
  const env = t.without(['ANTHROPIC_API_KEY', 'ANTHROPIC_BASE_URL']);
  t.model.setScript(() => ({ status: 529 }));
  const { code, stdout } = await t.cli(['init', '--no-slack', '--repos', '.'], { env, cwd: t.repo.clone });
  expect([code, stdout]).toEqual([0, expect.stringMatching(/! Model: Not checked[\s\S]*beavers ask/)]);
  expect(t.saved().BEAVERS_REPOS).toBe(t.repo.clone);
});

test('every command and subcommand has an example of itself in its --help', async () => {
  const t = await newcomer();
  async function walk(path) {
    const { code, stdout } = await t.cli([...path, '--help']);
    expect([code, stdout.split(/^Examples?:$/m)[1]], path.join(' ')).toEqual([
      0,
      expect.stringContaining(['beavers', ...path].join(' ')),
    ]);
    const listed = /^Commands:\n([\s\S]*?)\n\n/m.exec(stdout)?.[1].match(/(?<=^ {2})[\w-]+/gm) ?? [];
    const walked = [path.join(' ')];
    for (const name of listed.filter((one) => one !== 'help')) walked.push(...(await walk([...path, name])));
    return walked;
  }
  expect(await walk([])).toEqual(expect.arrayContaining(['init', 'doctor', 'memory undo', 'demo']));
});
