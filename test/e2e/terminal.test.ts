import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commitFiles, gitIn } from '../../standins/sample-repository.ts';
import { call, changeScript, FIX, order, scripted, setUp } from '../support/beavers.ts';

const LOCAL = order({ repo: 'shop' });

/** Inside a git folder, with a model key and no other setting. */
async function inFolder(script) {
  const t = await setUp(script);
  const kept = /^(PATH|HOME|BEAVERS_HOME|ANTHROPIC_.*)$/;
  const env = Object.fromEntries(
    Object.keys(t.environment).flatMap((name) => (kept.test(name) ? [] : [[name, undefined]])),
  );
  const { clone } = t.repo;
  return { ...t, clone, run: (args, input) => t.cli(args, { cwd: join(clone, 'src'), env, input }) };
}

test('ask answers from the folder that it is run in, and never reads that folder’s .env', async () => {
  const t = await inFolder(
    scripted({
      front: [
        call('read_file', { repo: 'shop', path: 'src/shipping.js' }),
        { text: 'See src/shipping.js:6.\u001b[2J' },
      ],
    }),
  );
  writeFileSync(join(t.clone, 'src/.env'), 'BEAVERS_MODEL=anthropic/planted');
  const { code, stdout } = await t.run(['ask', 'Where', 'is it?']);
  expect([code, stdout.split('\n')[0]]).toEqual([0, `See src/shipping.js:6 (at ${t.repo.commit.slice(0, 8)}).`]);
  expect(t.model.requests.map(({ model }) => model)).toEqual(Array(3).fill('claude-sonnet-4-6'));
  expect(t.model.requests[0].tools).not.toContain('read_issue');
});

test('ask --yes makes a local branch, and leaves the working tree as it was', async () => {
  const t = await inFolder(changeScript(FIX, LOCAL));
  writeFileSync(join(t.clone, 'src/shipping.js'), 'unsaved work');
  const before = gitIn(t.clone, 'status', '--porcelain', '--branch');
  const { code, stdout } = await t.run(['ask', '--yes', 'Fix shipping']);

  expect([code, stdout]).toEqual([
    0,
    expect.stringMatching(/Work order[\s\S]*Receipt: published[\s\S]*npm test passed[\s\S]*Reviewed/),
  ]);
  expect(gitIn(t.clone, 'show', `${/beavers\/[\w-]+/.exec(stdout)[0]}:src/shipping.js`)).toContain('>= FREE_FROM');
  expect([
    gitIn(t.clone, 'status', '--porcelain', '--branch'),
    readFileSync(join(t.clone, 'src/shipping.js'), 'utf8'),
  ]).toEqual([before, 'unsaved work']);

  const entries = [t.home, ...readdirSync(t.home, { recursive: true }).map((name) => join(t.home, name))];
  // An image keeps the modes of a project's files, inside a folder that is private.
  const own = entries.filter((path) => !/\/warm\/[^/]+\//.test(path));
  expect(own.filter((path) => statSync(path, { throwIfNoEntry: false })?.mode & 0o077)).toEqual([]);
  expect(readdirSync(join(t.home, 'changes'))).toEqual([]);
});

test.each(['--depth=1', '--filter=blob:none'])(
  'a clone made with %s, with no branch checked out, can be changed',
  async (flag) => {
    const t = await inFolder(changeScript(FIX, order({ repo: 'copy' })));
    commitFiles(t.clone, { 'package.json': '{}' });
    gitIn(t.clone, 'config', 'uploadpack.allowFilter', 'true');
    gitIn(t.folder, 'clone', flag, `file://${t.clone}`, 'copy');
    gitIn(join(t.folder, 'copy'), 'checkout', '--detach');
    const { code, stdout } = await t.run(['ask', '--yes', '--repo', join(t.folder, 'copy'), 'Fix shipping']);
    expect([code, stdout]).toEqual([0, expect.stringContaining('Receipt: published')]);
  },
);

test('with no terminal and no --yes, an order is shown and not run, whatever is piped in', async () => {
  const t = await inFolder(changeScript(FIX, LOCAL));
  for (const args of [['ask', 'Fix shipping'], ['chat']]) {
    const { code, stdout, stderr } = await t.run(args, 'yes\ny\n');
    expect([code, stdout, stderr]).toEqual([
      0,
      expect.stringContaining('Make the threshold inclusive.'),
      expect.stringContaining('not run'),
    ]);
  }
  expect([t.requestsBy('coder'), gitIn(t.clone, 'branch', '--list')]).toEqual([[], '* main']);
});

test('ask exits with 1 when the model fails, or the change is not published', async () => {
  const t = await inFolder(() => ({ status: 401 }));
  expect(await t.run(['ask', 'Hello'])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('ANTHROPIC_API_KEY'),
  });
  t.model.setScript(changeScript('true', LOCAL));
  expect(await t.run(['ask', '--yes', 'Fix shipping'])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('nothing published'),
  });
});

test('Ctrl-C stops a change, and leaves nothing behind', async () => {
  const t = await inFolder(changeScript('sleep 1000', LOCAL));
  const running = t.run(['ask', '--yes', 'Fix shipping']);
  await expect.poll(() => t.requestsBy('coder').length).toBe(1);
  running.child.kill('SIGINT');
  expect(await running).toMatchObject({ code: 130, stdout: expect.stringContaining('Nothing was published') });
  expect(readdirSync(join(t.home, 'changes'))).toEqual([]);
});

test('--repo is always a folder, and a wrong one is named before any model call', async () => {
  const t = await setUp(scripted({}));
  expect(await t.cli(['ask', '--repo', 'no/such', 'Hi'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('--repo no/such'),
  });
  expect(t.model.requests).toEqual([]);
  await t.cli(['ask', '--repo', 'shop/src', 'Hi'], { cwd: join(t.repo.clone, '..') });
  expect(t.model.requests[0].system).toContain('repositories: shop.');
});

test('chat keeps the conversation, and shows each memory diff', async () => {
  const curator = [
    ({ messages }) =>
      messages[0].text.includes('Remember')
        ? call('edit_memory', { file: 'team.md', add: ['We use tabs.'] })
        : undefined,
  ];
  const t = await inFolder(scripted({ front: [{ text: 'Noted.' }], curator }));
  const { code, stdout } = await t.run(['chat'], 'Remember tabs\n\nAnd now?\n');
  expect([code, stdout]).toEqual([
    0,
    expect.stringMatching(/Noted[\s\S]*Memory changed[\s\S]*\+- We use tabs\.[\s\S]*Noted/),
  ]);
  const { system, messages } = t.requestsBy('front')[1];
  expect([system, messages[0].text]).toEqual([
    expect.stringContaining('We use tabs.'),
    expect.stringMatching(/Remember tabs[\s\S]*Noted[\s\S]*And now\?$/),
  ]);
});

test('ask runs beside a server on one home, and the owner in Slack hears what it learned', async () => {
  const t = await setUp(scripted({ curator: [call('edit_memory', { file: 'team.md', add: ['We use tabs.'] })] }));
  await t.serve();
  expect((await t.cli(['ask', 'Remember tabs'])).code).toBe(0);
  await t.slack.waitFor(() => t.slack.messages(t.slack.dm(t.owner)).length > 0);
  expect([t.slack.messages(t.channel), t.requestsBy('front').length]).toEqual([[], 1]);
});

test('the demo does the whole job by itself, and says that its model is scripted', async () => {
  const t = await setUp(scripted({}));
  const { code, stdout, stderr } = await t.cli(['demo']);
  expect([code, stderr]).toEqual([0, '']);
  expect(stdout).toMatch(
    /SCRIPTED[\s\S]*shipping\.js#L6[\s\S]*Work order[\s\S]*Receipt: published[\s\S]*Memory changed[\s\S]*From the team's memory/,
  );
  expect(stdout).not.toContain('not verified');
});
