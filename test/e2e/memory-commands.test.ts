import { existsSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { fakeToken, scripted, setUp } from '../support/beavers.ts';
import { FACT, memoryGit, nextView, tell, toOwner, writeFiles, writeMemory } from '../support/memory.ts';

const NOTHING_ELSE = { BEAVERS_MODEL: '', ANTHROPIC_API_KEY: '', SLACK_BOT_TOKEN: '', BEAVERS_REPOS: '' };
const command = (t, ...args) => t.cli(['memory', ...args], { env: NOTHING_ELSE });
const search = async (t, ...queries) => {
  const { stdout } = await t.cli(['memory', 'search', '--json', '-'], {
    input: queries.join('\r\n'),
    env: NOTHING_ELSE,
  });
  return stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
};
const onDisk = (t, path) => readFileSync(join(t.home, 'memory', path), 'utf8');
const add = (t, ...facts) => tell(t, 'A fact', [{ file: 'team.md', add: facts }]);

test("the owner's Undo takes back one write of several, once, and is announced like any other", async () => {
  const t = await setUp(scripted({}));
  await t.serve();
  await add(t, FACT);
  await add(t, 'We use tabs.');
  const channel = t.slack.dm(t.owner);
  const [first] = t.slack.messages(channel);
  const press = (user) => t.slack.click({ channel, ts: first.ts, user, button: 'Undo' });
  await press(t.requester);
  expect(onDisk(t, 'team.md')).toContain(FACT);

  await Promise.all([press(t.owner), press(t.owner)]);
  await t.slack.waitFor(() => toOwner(t).length === 3 && toOwner(t)[0].includes('Undone by'));
  await t.settled();
  expect(toOwner(t)[0]).toContain('Undone by');
  expect(onDisk(t, 'team.md')).toMatch(/-->\n- We use tabs\.\n$/);
  expect(toOwner(t)[2]).toMatch(/Undo \w+: Update team.md[\s\S]*\n-- Deploys/);
  expect([memoryGit(t, 'rev-list', '--count', 'HEAD'), memoryGit(t, 'status', '--porcelain')]).toEqual(['4', '']);
});

test('a write made while Slack is down reaches the owner afterwards, with its button', async () => {
  const t = await setUp(scripted({}));
  await t.serve();
  let refused = 0;
  t.slack.intercept(({ phase, args }) =>
    phase === 'before' && args.channel === t.owner && refused++ < 2 ? { status: 503 } : undefined,
  );
  await add(t, FACT);
  expect(toOwner(t)).toEqual([expect.stringContaining(FACT)]);
  expect(JSON.stringify(t.slack.messages(t.slack.dm(t.owner))[0].blocks)).toContain('"Undo"');
});

test('in a terminal, log shows the diffs and each undo goes one write further back', async () => {
  const t = await setUp(scripted({}));
  expect((await command(t, 'undo')).stderr).toContain('no write left');
  const commits = [];
  for (const text of ['- Tuesdays\n', '- Wednesdays\n', '- Thursdays\n']) {
    writeMemory(t, { 'days.md': text });
    const { stdout } = await command(t, 'log', '-n', '1');
    expect(stdout).toContain(`+${text}`);
    commits.push(/│ (\w{8}) Update days.md/.exec(stdout)[1]);
  }
  expect(await command(t, 'undo', commits[1])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Undo that one first'),
  });
  for (const wrong of ['abcdef12', 'HEAD', '--', ''])
    expect((await command(t, 'undo', '--', wrong)).stderr).toContain('beavers memory log');

  writeMemory(t, { 'other.md': 'Just typed.' });
  await command(t, 'undo');
  expect([onDisk(t, 'days.md'), onDisk(t, 'other.md')]).toEqual(['- Wednesdays\n', 'Just typed.']);
  await command(t, 'undo');
  const { stdout } = await command(t, 'undo');
  expect(existsSync(join(t.home, 'memory/days.md'))).toBe(false);
  await command(t, 'undo', /memory undo (\w+)/.exec(stdout)[1]);
  expect(onDisk(t, 'days.md')).toBe('- Tuesdays\n');
});

test('import takes what it can as one commit, with no model, and says why it left the rest', async () => {
  const t = await setUp(scripted({}));
  const vault = writeFiles(join(t.folder, 'vault'), {
    'adr/0001 "queue".md':
      '# Queue\n\nWe chose SQLite in 4f2a9c1d7e3b5a6f8091c2d3e4f5a6b7c8d9e0f1, see https://example.com/d/1aB3dE6gH9jK2mN5pQ8sT1vW4yZ7.',
    'people/Support.MD': 'Ask about 550e8400-e29b-41d4-a716-446655440000.',
    'secret.md': `\n\nToken: ${fakeToken()}`,
    'split.md': fakeToken().replace(/.{10}/g, '$&<!-- -->'),
    'latin1.md': Buffer.from('café', 'latin1'),
    'huge.md': 'word '.repeat(300_000),
    'picture.png': 'x',
    'channels/C0123/core.md': 'Private.',
    'schedules/daily.md': '---\ncron: 0 9 * * *\n---\nReport.',
    '.obsidian/workspace.md': 'Hidden.',
  });
  symlinkSync(join(vault, 'secret.md'), join(vault, 'link.md'));
  const dry = await command(t, 'import', vault, '--dry-run');
  expect(dry.stdout).toContain('Would import 2 notes into notes/vault, 8 refused.');
  expect(memoryGit(t, 'rev-list', '--count', 'HEAD')).toBe('1');

  const { stdout } = await command(t, 'import', vault);
  const reasons = [
    'secret.md: Line 3',
    'split.md: It holds',
    'latin1.md: It is not UTF-8',
    'huge.md: It is larger',
    'picture.png: It is not Markdown',
    'core.md: It is private',
    'daily.md: It is a schedule',
    'link.md: It is a link',
  ];
  for (const reason of reasons) expect(stdout).toContain(reason);
  expect([
    memoryGit(t, 'rev-list', '--count', 'HEAD'),
    memoryGit(t, 'status', '--porcelain'),
    t.model.requests,
  ]).toEqual(['2', '', []]);
  expect((await search(t, 'SQLite', '', 'zzzz')).map((found) => found.map(({ path }) => path))).toEqual([
    ['notes/vault/adr/0001 "queue".md'],
    [],
    [],
  ]);
  await t.serve();
  await t.slack.waitFor(() => toOwner(t)[0]?.includes('Import notes/vault'));
});

test('importing again updates notes, but takes back no correction and commits no change of spacing', async () => {
  const t = await setUp(scripted({}));
  const docs = writeFiles(join(t.folder, 'docs'), { 'a.md': 'One.', 'b.md': 'Two.', 'c.md': 'Three four.' });
  await command(t, 'import', docs);
  writeMemory(t, { 'notes/docs/b.md': 'Two, corrected.' });
  writeFiles(docs, { 'a.md': 'One, updated.', 'c.md': '\ufeffThree \r\n four. <!-- soon -->\r\n' });
  const { stdout } = await command(t, 'import', docs);
  expect(stdout).toMatch(
    /Refused b.md: Its note was changed.*\nImported 1 note into notes\/docs, 1 unchanged, 1 refused/,
  );
  expect(['a', 'b', 'c'].map((name) => onDisk(t, `notes/docs/${name}.md`))).toEqual([
    'One, updated.',
    'Two, corrected.',
    'Three four.',
  ]);

  for (const [args, message] of [
    [[join(t.folder, 'absent')], 'is not a folder'],
    [[join(t.home, 'memory/notes')], 'in memory already'],
    [[docs, '--into', '../out'], 'inside memory'],
    [[docs, '--into', 'Schedules'], 'cannot be imported'],
    [[docs, '--into', 'people/ops'], 'member ID'],
  ]) {
    expect(await command(t, 'import', ...args)).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
  }
});

test('a note gives the same results however it was saved or named', async () => {
  const clean = '# Café rota\n\nThe kitchen is cleaned on Mondays.\n\n## Дежурство\n\n当番は毎週交代します。\n';
  const saved = {
    'clean.md': clean,
    'заметки/当番.md': `\ufeff${clean.replaceAll('\n', '\r\n')}`,
    'front matter.MD': `---\ntags: [kitchen]\n---\n<!-- draft -->\n${clean.normalize('NFD')}`,
  };
  const results = [];
  for (const [path, text] of Object.entries(saved)) {
    const t = await setUp(scripted({}));
    writeMemory(t, { [path]: text });
    const found = await search(t, 'kitchen', 'café', 'дежурство', '交代');
    expect(found.map(([first]) => first.path)).toEqual(Array(4).fill(path));
    results.push(found.map((excerpts) => excerpts.map((excerpt) => excerpt.text)));
  }
  expect(results).toEqual(Array(3).fill(results[0]));
});

test('notes that people drop in, change, move and delete are seen by the next search', async () => {
  const t = await setUp(scripted({}));
  await t.serve();
  const memory = writeMemory(t, {
    'runbooks/db.md': 'Vacuum nightly.',
    '.gitignore': 'drafts/',
    'drafts/x.md': 'Vacuum never.',
    'people/ops.md': 'Vacuum ops.',
  });
  expect((await nextView(t, 'vacuum')).found).toBe('[runbooks/db.md]\nVacuum nightly.');
  expect(toOwner(t)[1]).toMatch(/not taken[\s\S]*people\/ops.md.*member ID/);
  writeMemory(t, { 'runbooks/db.md': 'Vacuum monthly.' });
  expect((await nextView(t, 'vacuum')).found).toContain('monthly');

  renameSync(join(memory, 'runbooks'), join(t.folder, 'outside'));
  writeFileSync(join(t.folder, 'outside/db.md'), 'Vacuum outside.');
  symlinkSync(join(t.folder, 'outside'), join(memory, 'runbooks'));
  expect((await nextView(t, 'vacuum')).found).toContain('monthly');
  expect(await tell(t, 'Remember more', [{ file: 'runbooks/new.md', add: [FACT] }])).toContain('It is a link');
  rmSync(join(memory, 'runbooks'));
  expect((await nextView(t, 'vacuum')).found).toBe('Nothing in memory matches.');
  expect((await t.cli(['doctor'])).stdout).toMatch(/! Memory: An edit on disk was not taken. people\/ops.md/);
});

test('what a person commits with git is announced, and a credential in it reaches no model', async () => {
  const t = await setUp(scripted({}));
  await command(t, 'log');
  writeMemory(t, { 'team.md': `- The deploy key: ${fakeToken()}\n` });
  memoryGit(t, 'commit', '-am', 'By hand');
  await t.serve();
  const { prompt, found } = await nextView(t, 'deploy key');
  for (const text of [prompt, found, toOwner(t)[0]]) expect(text).toContain('The deploy key: [redacted]');
});

test('without a model for meaning, health and doctor say that search is lexical', async () => {
  const t = await setUp(scripted({}));
  writeMemory(t, { 'a.md': FACT });
  const { healthUrl } = await t.serve();
  expect((await nextView(t, 'deploys')).found).toContain(FACT);
  expect((await (await fetch(healthUrl)).json()).search).toEqual({ ranking: 'lexical', reason: expect.any(String) });
  const { checks } = JSON.parse((await t.cli(['doctor', '--json'])).stdout);
  expect(checks).toContainEqual({
    name: 'Memory search',
    status: 'warning',
    detail: expect.stringContaining('Lexical'),
  });
});
