import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { expect, it } from 'vitest';
import { everythingIn, searchOver } from './search-rig.ts';

const NOTES = { 'a.md': 'Apples are red.', 'b.md': 'Bananas are yellow.' };
const manyNotes = (count) => Object.fromEntries(Array.from({ length: count }, (_, at) => [`${at}.md`, `F${at}.`]));

it('reads only the note that changed, and none after a restart', async () => {
  const { paths, commit, reads, home } = searchOver(NOTES);
  await paths('apples');
  const edited = { ...NOTES, 'a.md': 'Apples are green.' };
  commit(edited);
  expect([await paths('green'), await paths('red')]).toEqual([['a.md'], []]);
  expect(reads.slice(2)).toEqual(['Apples are green.']);
  const restarted = searchOver(edited, { home });
  expect([await restarted.paths('green'), restarted.reads]).toEqual([['a.md'], []]);
});

it('keeps nothing of a deleted note on disk, with no search needed', async () => {
  const { search, paths, commit, indexFile } = searchOver({ ...NOTES, 'zqpath.md': '# Zqheading\n\nZqword' });
  await paths('apples');
  expect(everythingIn(dirname(indexFile))).toMatch(/zqword/);
  commit(NOTES);
  search.catchUp();
  await expect.poll(() => /q(path|head|word)/.test(everythingIn(dirname(indexFile)))).toBe(false);
});

it.each([
  ['deleted', (file) => rmSync(dirname(file), { recursive: true })],
  ['overwritten', (file) => writeFileSync(file, 'not a database '.repeat(500))],
  ['cut short', (file) => writeFileSync(file, readFileSync(file).subarray(0, 9000))],
  ['damaged inside', (file) => writeFileSync(file, readFileSync(file).fill(0xff, 12_288))],
  [
    'of another version',
    (file) => {
      const db = new DatabaseSync(file);
      db.exec("pragma user_version = 7; update passages set text = 'Stale.'");
      db.close();
    },
  ],
])('rebuilds an index that is %s while in use', async (_, damage) => {
  const { find, indexFile } = searchOver(NOTES);
  await find('apples');
  damage(indexFile);
  expect(await find('apples')).toEqual([{ path: 'a.md', text: 'Apples are red.' }]);
});

it('recovers from a writer that was killed halfway', async () => {
  const { paths, indexFile } = searchOver(manyNotes(500));
  await paths('f1');
  const script = `const db = new (require('node:sqlite').DatabaseSync)(process.argv[1]);
    db.exec('pragma cache_size = 1; begin; delete from terms; delete from passages');
    process.kill(process.pid, 'SIGKILL');`;
  await once(spawn(process.execPath, ['-e', script, indexFile], { stdio: 'ignore' }), 'exit');
  expect(await paths('f7')).toEqual(['7.md']);
});

it('lets two searches build one index at once', async () => {
  const server = searchOver(manyNotes(500));
  const terminal = searchOver(manyNotes(500), { home: server.home });
  expect(await Promise.all([server.paths('f7'), terminal.paths('f499')])).toEqual([['7.md'], ['499.md']]);
});

it('reports progress on a first index, and lets other work run meanwhile', async () => {
  const seen = [];
  await searchOver(manyNotes(500)).search.complete((progress) => {
    seen.push(progress);
    setImmediate(() => seen.push('other work'));
  });
  expect(seen[1]).toBe('other work');
  expect(seen.at(-1)).toEqual({ stage: 'indexing', done: 500, total: 500 });
});
