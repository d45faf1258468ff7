import { execFileSync } from 'node:child_process';
import { chmodSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commitFiles, gitIn } from '../../standins/sample-repository.ts';
import { scripted, setUp } from '../support/beavers.ts';
import { FACT, memoryGit, nextPrompt, tell, toOwner, writeFiles, writeMemory } from '../support/memory.ts';

const NOTES = ['- One.\n', '- One.\n- Two.\n', '- Two.\n- Three.\n'];

/** A memory of three commits from long ago, kept outside the home. */
function backupOf(t) {
  const backup = join(t.folder, 'backup');
  gitIn(t.folder, 'init', '--quiet', '--initial-branch=main', backup);
  for (const text of NOTES) commitAt(backup, '2020-01-01T00:00:00Z', { 'team.md': text });
  return backup;
}

function commitAt(folder, date, files) {
  gitIn(writeFiles(folder, files), 'add', '--all');
  const identity = ['-c', 'user.name=Maintainer', '-c', 'user.email=maintainer@example.com'];
  const env = { PATH: process.env.PATH, GIT_COMMITTER_DATE: date };
  execFileSync('git', [...identity, 'commit', '--quiet', '--message=By hand'], { cwd: folder, env });
}

function restore(t, backup) {
  rmSync(join(t.home, 'memory'), { recursive: true, force: true });
  gitIn(t.folder, 'clone', '--quiet', backup, join(t.home, 'memory'));
}

/** Serves until nothing is left to announce, and gives what the owner was told meanwhile. */
async function newsAtStart(t) {
  const before = toOwner(t).length;
  const server = await t.serve();
  await t.settled(0);
  await server.kill();
  return toOwner(t).slice(before);
}

test('a clone in a new home is announced as one, and what is committed there as usual', async () => {
  const t = await setUp(scripted({}));
  restore(t, backupOf(t));
  commitAt(join(t.home, 'memory'), new Date(Date.now() + 2000).toISOString(), { 'notes/later.md': FACT });
  const news = await newsAtStart(t);
  expect(news).toEqual([
    expect.stringMatching(/restored with git.*\n\+- Two\.\n\+- Three\./s),
    expect.stringContaining(`+${FACT}`),
  ]);
  expect(news[0]).not.toMatch(/One\.|Deploys/);
  const hasUndo = ({ blocks }) => JSON.stringify(blocks).includes('"Undo"');
  expect(t.slack.messages(t.slack.dm(t.owner)).map(hasUndo)).toEqual([false, true]);
  expect(await newsAtStart(t)).toEqual([]);
});

test('of a clone in the same home the owner hears only what differs, also when it is older', async () => {
  const t = await setUp(scripted({}));
  const backup = backupOf(t);
  restore(t, backup);
  await newsAtStart(t);
  restore(t, backup);
  expect(await newsAtStart(t)).toEqual([]);

  commitAt(backup, '2020-01-02T00:00:00Z', { 'notes/unseen.md': FACT });
  restore(t, backup);
  expect(await newsAtStart(t)).toEqual([expect.stringMatching(/By hand.*\+Deploys/s)]);

  gitIn(backup, 'reset', '--quiet', '--hard', 'HEAD~');
  restore(t, `file://${backup}`);
  expect(await newsAtStart(t)).toEqual([expect.stringMatching(/restored with git.*Three/s)]);
});

test.each([
  ['reset', '--hard'],
  ['merge', '--allow-unrelated-histories', '--no-edit', '-Xtheirs'],
])('a backup that is brought in by git %s is one message', async (...command) => {
  const t = await setUp(scripted({}));
  const backup = backupOf(t);
  await t.cli(['memory', 'log']);
  memoryGit(t, 'fetch', '--quiet', backup);
  memoryGit(t, ...command, 'FETCH_HEAD');
  expect(await newsAtStart(t)).toEqual([expect.stringContaining('+- Two.\n+- Three.')]);
});

test('a deletion is shown when what the owner saw last lies on the far side of a merge', async () => {
  const t = await setUp(scripted({}));
  await t.cli(['memory', 'log']);
  commitFiles(join(t.home, 'memory'), { 'notes/rule.md': FACT });
  await newsAtStart(t);
  memoryGit(t, 'rm', '--quiet', 'notes/rule.md');
  memoryGit(t, 'commit', '--quiet', '--message=Forget the rule');
  memoryGit(t, 'fetch', '--quiet', backupOf(t));
  const merge = memoryGit(t, 'commit-tree', 'HEAD^{tree}', '-p', 'FETCH_HEAD', '-p', 'HEAD', '-m', 'Join').trim();
  memoryGit(t, 'merge', '--quiet', '--ff-only', merge);
  expect(await newsAtStart(t)).toEqual([expect.stringContaining(`-${FACT}`)]);
});

test('a remote that was restored by a clone is one message too', async () => {
  const t = await setUp(scripted({}));
  const remote = join(t.folder, 'remote.git');
  gitIn(t.folder, 'clone', '--quiet', '--bare', backupOf(t), remote);
  t.environment.BEAVERS_MEMORY_REMOTE = remote;
  expect(await newsAtStart(t)).toEqual([expect.stringMatching(/restored with git.*Three/s)]);
});

test('the conflict of a stash is not taken until it is resolved', async () => {
  const t = await setUp(scripted({}));
  await t.cli(['memory', 'log']);
  writeMemory(t, { 'team.md': '- Deploys happen on Fridays.\n' });
  memoryGit(t, 'stash', '--quiet');
  commitFiles(join(t.home, 'memory'), { 'team.md': `- ${FACT}\n` });
  expect(() => memoryGit(t, 'stash', 'pop')).toThrow();
  await t.serve();
  const prompt = await nextPrompt(t);
  expect([prompt.includes(FACT), prompt.includes('Fridays')]).toEqual([true, false]);
  expect(toOwner(t)).toContainEqual(expect.stringMatching(/not taken.*team\.md.*conflict markers/s));
  expect(await tell(t, 'Remember: tabs.', [{ file: 'team.md', add: ['Tabs.'] }])).toMatch(/not remembered.*conflict/);

  writeMemory(t, { 'team.md': '- Deploys happen on Fridays.\n' });
  expect(await nextPrompt(t)).toContain('Fridays');
  expect(memoryGit(t, 'status', '--porcelain')).toBe('');
  expect(memoryGit(t, 'log', '--patch')).not.toContain('<<<<<<<');
});

test('an imported note that shows a conflict as an example can still be edited', async () => {
  const t = await setUp(scripted({}));
  const example = '```\n<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> main\n```\n';
  await t.cli(['memory', 'import', writeFiles(join(t.folder, 'docs'), { 'merging.md': example })]);
  writeMemory(t, { 'notes/docs/merging.md': `${example}Keep both.\n` });
  expect((await t.cli(['memory', 'log', '-n', '1'])).stdout).toContain('+Keep both.');
});

test('importing again runs git no more often for a longer history', async () => {
  const t = await setUp(scripted({}));
  const docs = writeFiles(join(t.folder, 'docs'), { 'a "1".md': 'First.', 'b.md': 'First.' });
  await t.cli(['memory', 'import', docs]);
  const calls = join(t.folder, 'calls');
  const realGit = execFileSync('sh', ['-c', 'command -v git'], { encoding: 'utf8' }).trim();
  const spy = writeFiles(join(t.folder, 'spy'), {
    git: `#!/bin/sh\necho "$1" >> '${calls}'\nexec '${realGit}' "$@"\n`,
  });
  chmodSync(join(spy, 'git'), 0o755);
  writeFiles(docs, { 'a "1".md': 'Second.', 'b.md': 'Second.' });

  async function callsAfter(commits) {
    for (let count = 0; count < commits; count++)
      commitFiles(join(t.home, 'memory'), { 'notes/docs/b.md': `Corrected ${commits} ${count}.` });
    writeFileSync(calls, '');
    const { stdout } = await t.cli(['memory', 'import', docs, '--dry-run'], {
      env: { PATH: `${spy}:${process.env.PATH}` },
    });
    expect(stdout).toMatch(/Refused b\.md: .*\nWould import 1 note/);
    return readFileSync(calls, 'utf8').split('\n').sort();
  }
  const few = await callsAfter(1);
  expect(few).toContain('log');
  expect(await callsAfter(10)).toEqual(few);
});

test.each(['memory', 'memory/.git'])('the owner is told once that %s was deleted', async (deleted) => {
  const t = await setUp(scripted({}));
  expect(await newsAtStart(t)).toEqual([]);
  writeMemory(t, { 'notes/kept.md': FACT });
  expect(await newsAtStart(t)).toEqual([expect.stringContaining(`+${FACT}`)]);

  rmSync(join(t.home, deleted), { recursive: true });
  const stillOnDisk = deleted === 'memory' ? [] : [expect.stringContaining(`+${FACT}`)];
  expect(await newsAtStart(t)).toEqual([expect.stringContaining('history was deleted'), ...stillOnDisk]);
  expect(await newsAtStart(t)).toEqual([]);
});
