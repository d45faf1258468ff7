import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { call, scripted, setUp } from '../support/beavers.ts';
import { memoryGit, toOwner, writeFiles } from '../support/memory.ts';

const WRITES = 200;
const IMPORTS = 12;

test('200 concurrent writes among kills lose none, leave a clean repository, and all reach the owner', async () => {
  const curator = [
    ({ messages }) => {
      const [fact, number] = /Fact (\d+)\./.exec(messages[0].text);
      return call('edit_memory', { file: number % 2 ? 'team.md' : `notes/${number % 10}.md`, add: [fact] });
    },
  ];
  const t = await setUp(scripted({ curator }));
  const users = Array.from({ length: 10 }, (_, index) => t.slack.addUser({ name: `member-${index}` }));
  let server = await t.serve();
  const threads = Array.from({ length: WRITES }, (_, index) =>
    t.mention(`Remember: Fact ${index}.`, { user: users[index % 10] }),
  );
  await expect.poll(() => t.query('select id from runs').length).toBe(WRITES);

  // Other processes write beside the server, and every second one is killed once its commit is under way.
  const imported = [];
  const importing = (async () => {
    for (let index = 0; index < IMPORTS; index++) {
      const files = Object.fromEntries(
        Array.from({ length: 40 }, (_, note) => [`${note}.md`, `Note ${note} of ${index}.`]),
      );
      const command = t.cli(['memory', 'import', writeFiles(join(t.folder, `set${index}`), files)]);
      const watch = setInterval(
        () => existsSync(join(t.home, `memory/notes/set${index}`)) && index % 2 && command.child.kill('SIGKILL'),
        1,
      );
      if ((await command).stdout.includes('Imported 40')) imported.push(index);
      clearInterval(watch);
    }
  })();
  for (let kill = 1; kill <= 8; kill++) {
    await t.slack.waitFor(() => toOwner(t).length >= kill * 10);
    await setTimeout(kill * 7);
    await server.kill();
    server = await t.serve();
  }
  await importing;
  await t.settled(WRITES);
  await t.cli(['memory', 'log']);

  const facts = memoryGit(t, 'grep', '-h', '^- Fact', 'HEAD').split('\n');
  expect(facts.sort()).toEqual(threads.map((_, index) => `- Fact ${index}.`).sort());
  for (const [index, ts] of threads.entries())
    expect(
      t
        .replies(ts)
        .slice(1)
        .map(({ text }) => text),
    ).toEqual([expect.stringContaining(`Fact ${index}.`)]);
  const sets = Object.groupBy(memoryGit(t, 'ls-files', 'notes/set*').split('\n'), (path) => /\d+/.exec(path)[0]);
  expect(new Set(Object.values(sets).map(({ length }) => length))).toEqual(new Set([40]));
  expect(Object.keys(sets).map(Number)).toEqual(expect.arrayContaining(imported));
  expect(imported.length).toBeGreaterThanOrEqual(IMPORTS / 2);
  expect([memoryGit(t, 'status', '--porcelain'), memoryGit(t, 'log', '--grep=Edited on disk')]).toEqual(['', '']);
  memoryGit(t, 'fsck', '--strict');

  const commits = memoryGit(t, 'log', '--reverse', '--format=%H')
    .split('\n')
    .slice(1)
    .map((commit) => commit.slice(0, 8));
  await expect
    .poll(() =>
      toOwner(t)
        .map((text) => /`(\w{8})`/.exec(text)?.[1])
        .filter(Boolean),
    )
    .toEqual(commits);
}, 600_000);
