import { cpSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { gitIn } from '../../standins/sample-repository.ts';
import { fakeToken, scripted, setUp } from '../support/beavers.ts';
import { FACT, memoryGit, nextPrompt, nextView, tell, toOwner, writeFiles, writeMemory } from '../support/memory.ts';

const remember = (t, fact = FACT, file = 'team.md') => tell(t, `Remember: ${fact}`, [{ file, add: [fact] }]);

async function serving() {
  const t = await setUp(scripted({}));
  return { ...t, server: await t.serve() };
}

function commitWithGit(t, files) {
  writeMemory(t, files);
  memoryGit(t, 'add', '--all');
  memoryGit(t, 'commit', '--quiet', '--message=By hand');
}

test('each move between two branches is a new message, and an old Undo button still works', async () => {
  const t = await serving();
  memoryGit(t, 'branch', 'earlier');
  await remember(t);
  for (const [index, branch] of ['earlier', 'main', 'earlier', 'main'].entries()) {
    await t.server.kill();
    memoryGit(t, 'checkout', '--quiet', branch);
    t.server = await t.serve();
    await t.settled();
    expect(toOwner(t)[index + 1]).toContain(`\n${branch === 'main' ? '+' : '-'}- ${FACT}`);
  }
  const channel = t.slack.dm(t.owner);
  await t.slack.click({ channel, ts: t.slack.messages(channel)[2].ts, user: t.owner, button: 'Undo' });
  await t.slack.waitFor(() => toOwner(t)[2].includes('Undone by') && toOwner(t).length === 6);
});

test('nothing is kept off a branch or during a merge, and the requester is told why', async () => {
  const t = await serving();
  memoryGit(t, 'checkout', '--quiet', '--detach');
  expect(await remember(t)).toMatch(/not remembered.*on no branch/);
  memoryGit(t, 'checkout', '--quiet', '-b', 'draft');
  commitWithGit(t, { 'draft.md': 'A draft.\n' });
  memoryGit(t, 'checkout', '--quiet', 'main');
  memoryGit(t, 'merge', '--quiet', '--no-ff', '--no-commit', 'draft');
  expect(await remember(t)).toMatch(/not remembered.*merge/);
  memoryGit(t, 'merge', '--abort');
  expect(await remember(t)).toContain('Remembered in');
});

test('a refused request to forget does not read as if it were forgotten', async () => {
  const t = await serving();
  await remember(t);
  writeMemory(t, { 'team.md': `- ${FACT}\n- ${fakeToken()}\n` });
  const edits = [
    { file: 'team.md', remove: [FACT] },
    { file: 'people.md', add: ['Deploys have no fixed day.'] },
  ];
  expect(await tell(t, 'Forget that deploys have a day.', edits.slice(0, 1))).toMatch(/^That was not forgotten/);
  expect(await tell(t, 'Deploys have no fixed day.', edits)).toMatch(/Remembered in.*The rest was not forgotten/s);
});

test('a .git that is deleted under a server is begun again, and a repository around the home is left alone', async () => {
  const t = await serving();
  await remember(t);
  gitIn(t.home, 'init', '--quiet');
  writeFiles(t.home, { 'diary.md': 'Not for memory.\n' });
  gitIn(t.home, 'add', 'diary.md');
  gitIn(t.home, 'commit', '--quiet', '--message=Diary');
  rmSync(join(t.home, 'memory/.git'), { recursive: true });
  expect(await nextPrompt(t)).toContain(FACT);
  const [memory, backup] = [join(t.home, 'memory'), join(t.folder, 'backup')];
  await t.settled();
  cpSync(memory, backup, { recursive: true });
  rmSync(memory, { recursive: true });
  await expect.poll(() => t.server.output).toContain('is gone. Put it back');
  renameSync(backup, memory);
  expect(await remember(t, 'We use tabs.')).toContain('Remembered in');
  expect(toOwner(t).join()).not.toContain('Diary');
  expect(gitIn(t.home, 'for-each-ref').split('\n')).toHaveLength(1);
});

test('text in another encoding that was committed with git is not rewritten', async () => {
  const t = await serving();
  const saved = Buffer.from('- Zoë likes café.\n', 'latin1');
  commitWithGit(t, { 'team.md': saved });
  expect(await remember(t)).toMatch(/not remembered.*UTF-8/);
  expect(readFileSync(join(t.home, 'memory/team.md'))).toEqual(saved);
});

test("a copy of a person's folder does not become the workspace's", async () => {
  const t = await serving();
  writeMemory(t, { [`backup/people/${t.owner}/core.md`]: '- Interviews at Initech.\n' });
  expect((await nextView(t, 'Initech')).found).toBe('Nothing in memory matches.');
  expect(await t.slack.waitFor(() => toOwner(t)[0])).toMatch(/not taken.*everyone could read/s);
});

test('undo passes over a commit that changed no note', async () => {
  const t = await serving();
  await remember(t);
  commitWithGit(t, { '.gitignore': 'drafts/\n' });
  expect(await t.cli(['memory', 'undo'])).toMatchObject({ code: 0 });
  expect(memoryGit(t, 'show', 'HEAD:team.md')).not.toContain(FACT);
});

test('what was edited while Beavers was down is in force before anything fires', async () => {
  const t = await setUp(scripted({}));
  await t.cli(['status']);
  writeMemory(t, { 'notes/deploys.md': FACT });
  await t.serve();
  await t.settled(0);
  expect(toOwner(t)).toEqual([expect.stringContaining(FACT)]);
});

test('a megabyte of awkward shape is taken in, as a note or a schedule', async () => {
  const t = await setUp(scripted({}));
  await t.cli(['status']);
  const spaces = `a${' '.repeat(1e6)}b`;
  const heading = `cron: 0 9 * * *\ntimezone: UTC\ndestination: ${t.channel}\nauthor: ${t.owner}`;
  writeMemory(t, {
    'schedules/prompt.md': `---\n${heading}\n---\n${spaces}`,
    'schedules/heading.md': `---\ncron: ${spaces}\n---\n`,
  });
  expect((await t.cli(['status'])).stdout).toMatch(/heading\.md: not loaded.*prompt\.md: not loaded/s);
  const folder = writeFiles(join(t.folder, 'odd'), {
    'accents.md': `a${'\u0301\u0316'.repeat(250_000)}`,
    'separators.md': `---\n${'a\u2028'.repeat(250_000)}\n---\n`,
    'schedules/blank.md': `a${'\n'.repeat(1e6)}b`,
  });
  expect((await t.cli(['memory', 'import', folder])).stdout).toContain('Imported 3 notes');
});
