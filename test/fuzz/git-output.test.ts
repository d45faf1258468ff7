import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { gitMirrors } from '../../adapters/git/mirrors.ts';
import { sqliteLocks } from '../../adapters/sql/locks.ts';
import { commitFiles, gitIn } from '../../standins/sample-repository.ts';
import { fc } from '../support/properties.ts';
import { RUNS, TIMEOUT_MS } from './runs.ts';

const madeOf = (...pieces: string[]) =>
  fc
    .array(fc.constantFrom(' ', '\t', ':', '"', '\\', 'é', '🦫', '\u2028', '1', ...pieces), { maxLength: 5 })
    .map((all) => all.join(''));
const name = madeOf('\n', '\r', '-', '*').map((text) => `a${text}z`);
const row = fc.tuple(madeOf('author ', 'summary ', '\r'), madeOf('\r'));

function setUp() {
  const folder = mkdtempSync(join(tmpdir(), 'beavers-fuzz-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  const mirrors = gitMirrors(join(folder, 'mirrors'), sqliteLocks(join(folder, 'locks')), async () => undefined);

  return { mirrors, newRepository: () => mkdtempSync(join(folder, 'repository-')) };
}

test(
  'names, lines and subjects come out of git as they went in',
  async () => {
    const { mirrors, newRepository } = setUp();
    const property = fc.asyncProperty(
      name,
      fc.array(row, { minLength: 1 }),
      madeOf('%s'),
      async (path, rows, words) => {
        const lines = rows.map(([before, after]) => `${before}needle${after}.`);
        const [repository, subject] = [newRepository(), `A${words}z`];
        const commit = commitFiles(repository, { [path]: lines.join('\n') }, subject);
        const snapshot = await mirrors.open({ kind: 'folder', name: 'fuzz', path: repository });

        expect(await snapshot.files(commit)).toEqual([path]);
        expect(await snapshot.history(commit, { skip: 0, limit: 5 })).toMatchObject([{ id: commit, subject }]);
        expect(await Array.fromAsync(snapshot.search(commit, { query: 'needle' }))).toEqual(
          lines.map((text, index) => ({ path, text, line: index + 1, column: rows[index][0].length })),
        );
        expect(await snapshot.blame(commit, path, { start: 1, end: lines.length })).toMatchObject(
          lines.map((text, index) => ({
            text,
            line: index + 1,
            commit: { id: commit, author: 'Maintainer', subject },
          })),
        );
      },
    );
    await fc.assert(property, { ...RUNS, numRuns: Math.ceil(RUNS.numRuns / 25) });
  },
  TIMEOUT_MS,
);

test.each(['\u2028', '\u2029'])('a branch whose name starts with main and %j is not taken for main', async (mark) => {
  const { mirrors, newRepository } = setUp();
  const path = newRepository();
  const [other, main] = ['one', 'two'].map((text) => commitFiles(path, { 'a.txt': text }));
  gitIn(path, 'branch', `main${mark}x`, other);
  const { branches } = await mirrors.open({ kind: 'folder', name: 'fuzz', path });
  expect(Object.fromEntries(branches)).toEqual({ main, [`main${mark}x`]: other });
});
