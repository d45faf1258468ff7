import { execFileSync } from 'node:child_process';
import { existsSync, globSync, lstatSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { expect, test } from 'vitest';
import { gitIn } from '../../standins/sample-repository.ts';
import { BREAK, COMMIT, changeScript, scripted, setUp } from '../support/beavers.ts';
import { FACT, memoryGit, tell, toOwner } from '../support/memory.ts';

function setFormat(file, format) {
  using db = new DatabaseSync(file);
  db.exec(`pragma user_version = ${format}`);
}

test('a backup made while serving restores memory, settings, a waiting order and kept work in another home', async () => {
  const t = await setUp(scripted({}), { toml: '[limits]\nturns = 7' });
  t.writeHome('.env', `GITHUB_TOKEN=${t.github.token}`);
  const server = await t.serve();
  await tell(t, 'Remember this.', [{ file: 'team.md', add: [FACT] }]);
  await t.slack.waitFor(() => toOwner(t).length === 1);
  t.model.setScript(changeScript(`${BREAK} && ${COMMIT}`));
  const kept = await t.change();
  t.model.setScript(changeScript());
  const waiting = await t.propose();
  await t.settled();

  expect(await t.cli(['backup', 'all.tar.gz'])).toMatchObject({ code: 0, stderr: expect.stringContaining('Wrote') });
  const history = ['for-each-ref'];
  const before = memoryGit(t, ...history);
  await server.kill();
  rmSync(t.home, { recursive: true });

  const home = join(t.folder, 'new home');
  const env = { BEAVERS_HOME: home, GITHUB_TOKEN: '' };
  expect((await t.cli(['restore', '-'], { env, input: readFileSync(join(t.folder, 'all.tar.gz')) })).code).toBe(0);
  expect(gitIn(join(home, 'memory'), ...history)).toBe(before);
  expect(before).toContain('refs/announced/slack');
  expect(readFileSync(join(home, 'beavers.toml'), 'utf8')).toContain('turns = 7');
  const paths = [join(t.folder, 'all.tar.gz'), ...globSync(join(home, '{**,.env}'))];
  expect(paths.filter((path) => !lstatSync(path).isSymbolicLink() && lstatSync(path).mode & 0o077)).toEqual([]);

  await t.serve(env);
  await t.pressIn(kept.ts, 'Publish as draft');
  expect((await t.allTitled(kept.ts, 'Receipt', 2))[1].text).toContain('Draft pull request');
  await waiting.press('Approve');
  expect((await t.titled(waiting.ts, 'Receipt')).text).toMatch(/^Receipt: published/);
  expect([toOwner(t).length, t.repo.hosted.pullRequests.length]).toEqual([1, 2]);
  const channel = t.slack.dm(t.owner);
  await t.slack.click({ channel, ts: t.slack.messages(channel)[0].ts, user: t.owner, button: 'Undo' });
  await t.slack.waitFor(() => toOwner(t)[0].includes('Undone by'));
});

test('what would lose something is refused with the fix, and changes nothing', async () => {
  const t = await setUp(scripted({}));
  const refusal = async (args, env) => {
    const { code, stderr } = await t.cli(args, { env });
    expect(code).toBe(1);
    return stderr;
  };
  expect(await refusal(['backup', 'b.tgz'])).toContain('nothing to back up');
  const server = await t.serve();
  await t.cli(['backup', 'b.tgz']);
  expect(await refusal(['backup', 'b.tgz'])).toContain('exists already');
  expect(await refusal(['backup', 'nowhere/b.tgz'])).toContain('Cannot write nowhere/b.tgz');
  expect(await refusal(['restore', 'b.tgz'])).toMatch(/is serving from .* Stop it/);
  await server.kill();
  expect(await refusal(['restore', 'b.tgz'])).toMatch(/already has beavers.db.*memory.*Move that home aside/);

  const empty = { BEAVERS_HOME: join(t.folder, 'empty') };
  writeFileSync(join(t.folder, 'cut.tgz'), readFileSync(join(t.folder, 'b.tgz')).subarray(0, -20));
  execFileSync('tar', ['-czf', 'other.tgz', 'cut.tgz'], { cwd: t.folder });
  setFormat(join(t.home, 'beavers.db'), 999);
  await t.cli(['backup', 'newer.tgz']);
  expect(await refusal(['restore', 'missing.tgz'], empty)).toContain('Cannot read missing.tgz');
  expect(await refusal(['restore', 'cut.tgz'], empty)).toContain('Give a whole file');
  expect(await refusal(['restore', 'other.tgz'], empty)).toContain('not a backup of Beavers');
  expect(await refusal(['restore', 'newer.tgz'], empty)).toMatch(/format 999.*newer Beavers/);
  expect(readdirSync(empty.BEAVERS_HOME)).toEqual(['locks']);
});

test('an upgrade is undone only if the database is in a newer format, which is then set aside', async () => {
  const t = await setUp(scripted({}));
  const runs = () => t.query('select id from runs').length;
  const server = await t.serve();
  await t.ask('Before');
  await t.settled();
  expect((await t.cli(['upgrade', 'prepare'])).code).toBe(0);
  await t.ask('After');
  await t.settled(2);
  expect((await t.cli(['upgrade', 'undo'])).stderr).toContain('Stop it first');
  await server.kill();
  expect([(await t.cli(['upgrade', 'undo'])).stdout, runs()]).toEqual([expect.stringContaining('stays as it is'), 2]);

  setFormat(join(t.home, 'beavers.db'), 999);
  expect((await t.cli(['serve'])).stderr).toMatch(/format 999.*Upgrade Beavers/);
  expect((await t.cli(['upgrade', 'prepare'])).stderr).toContain('format 999');
  const aside = /only in (.+)\.$/m.exec((await t.cli(['upgrade', 'undo'])).stdout)[1];
  expect([existsSync(aside), runs()]).toEqual([true, 1]);
  await t.serve();
  expect((await t.ask('Again')).text).toContain('Done.');
});

test.each(['.', 'backups'])('a backup written to %s in the home holds none of those before it', async (place) => {
  const t = await setUp(scripted({}));
  t.writeHome('.env', 'PORT=8400');
  for (const folder of ['backups', 'skills']) mkdirSync(join(t.home, folder));
  t.writeHome('skills/data.tar.gz', 'Not a backup.');
  const [first, second] = ['monday.tar.gz', 'tuesday.tar.gz'].map((name) => join(t.home, place, name));
  for (const file of [first, second]) expect((await t.cli(['backup', file])).code).toBe(0);
  const held = execFileSync('tar', ['-tzf', second], { encoding: 'utf8' }).match(/[^/\n]+$/gm);
  expect(held.sort()).toEqual(['.env', 'beavers-backup.txt', 'data.tar.gz']);
});
