import { execFileSync } from 'node:child_process';
import { chmodSync, globSync, mkdtempSync, readFileSync, renameSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { openNotes } from '../../adapters/git/notes/index.ts';
import { ALONE } from '../../adapters/sql/alone.ts';
import { sqliteLocks } from '../../adapters/sql/locks.ts';
import { memoryRemote } from '../../src/memory/remote-setting.ts';
import { packageFile } from '../../src/package-files.ts';
import { Redactor } from '../../src/secrets/redactor.ts';
import { gitIn } from '../../standins/sample-repository.ts';
import { scripted, setUp } from '../support/beavers.ts';
import { FACT, writeFiles } from '../support/memory.ts';

function rig() {
  const root = mkdtempSync(join(tmpdir(), 'beavers-remote-'));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  function emptyRemote(name = 'remote.git') {
    rmSync(join(root, name), { recursive: true, force: true });
    gitIn(root, 'init', '--quiet', '--bare', '--initial-branch=main', name);
    return join(root, name);
  }
  async function open(name, url) {
    const folder = join(root, name, 'memory');
    const { store, level, remoteFailingSince } = await openNotes({
      ...{ folder, starter: packageFile('memory'), locks: sqliteLocks(join(root, name, 'locks')) },
      ...{ surfaces: ['slack'], remote: url && { url, replicas: ALONE } },
    });
    const write = (text) =>
      store.write(async (writer) => writer.commit([{ path: 'team.md', text }], 'Note', await store.committed.list()));
    return { folder, level, remoteFailingSince, write, read: () => readFileSync(join(folder, 'team.md'), 'utf8') };
  }
  return { root, emptyRemote, open };
}

// Copies that are started within one second have the same first commit.
async function withOwnStart({ folder }) {
  gitIn(folder, 'commit', '--quiet', '--amend', '--date=2001-01-01T00:00:00Z', '--no-edit');
  gitIn(folder, 'update-ref', 'refs/announced/start', 'HEAD');
}

test('memory from before the move is kept when a new replica reaches the remote first', async () => {
  const { emptyRemote, open } = rig();
  const before = await open('old');
  await withOwnStart(before);
  await before.write(FACT);
  const remote = emptyRemote();
  const fresh = await open('fresh', remote);
  const old = await open('old', remote);
  await fresh.level();
  expect([old.read(), fresh.read()]).toEqual([FACT, FACT]);
});

test('a remote that was lost is filled again, even if a new replica reaches it first', async () => {
  const { emptyRemote, open } = rig();
  const remote = emptyRemote();
  await withOwnStart(await open('old'));
  const old = await open('old', remote);
  await old.write(FACT);
  emptyRemote();
  await old.level();
  expect(gitIn(remote, 'show', 'main:team.md')).toBe(FACT);

  emptyRemote();
  await open('fresh', remote);
  await old.level();
  expect([old.read(), gitIn(remote, 'show', 'main:team.md')]).toEqual([FACT, FACT]);
});

test('a rewritten remote is followed, and another remote is added to', async () => {
  const { root, emptyRemote, open } = rig();
  const [first, second] = [emptyRemote(), emptyRemote('second.git')];
  const copy = await open('copy', first);
  await copy.write('To be purged.');
  const pushAnew = (remote, files) => {
    const folder = writeFiles(mkdtempSync(join(root, 'by-hand-')), files);
    gitIn(folder, 'init', '--quiet');
    gitIn(folder, 'add', '--all');
    gitIn(folder, 'commit', '--quiet', '-m', 'Start memory');
    gitIn(folder, 'push', '--quiet', '--force', remote, 'HEAD:refs/heads/main');
  };
  pushAnew(first, { 'team.md': FACT });
  await copy.level();
  expect([copy.read(), gitIn(first, 'rev-list', '--count', 'main')]).toEqual([FACT, '1']);

  pushAnew(second, { 'README.md': '# Memory' });
  await open('copy', second);
  expect(gitIn(second, 'ls-tree', '--name-only', 'main')).toBe('README.md\nteam.md');
});

test('a new replica that fails between its first fetch and taking that in starts the next time', async () => {
  const { emptyRemote, open } = rig();
  const remote = emptyRemote();
  await (await open('first', remote)).write(FACT);
  const second = await open('second');
  await withOwnStart(second);
  const inTheWay = join(second.folder, '.git', 'beavers-draft');
  writeFiles(inTheWay, { file: '' });
  await expect(open('second', remote)).rejects.toThrow('EISDIR');
  rmSync(inTheWay, { recursive: true });
  expect((await open('second', remote)).read()).toBe(FACT);
});

test('the locks of a killed git stop neither a fetch nor a push', async () => {
  const { emptyRemote, open } = rig();
  const remote = emptyRemote();
  const [one, other] = [await open('one', remote), await open('other', remote)];
  await other.level();
  for (const lock of [`${remote}/refs/heads/main.lock`, `${other.folder}/.git/refs/remotes/shared/main.lock`]) {
    writeFileSync(lock, '');
    utimesSync(lock, 0, 0);
  }
  await one.write(FACT);
  await other.level();
  expect(other.read()).toBe(FACT);
});

test('a remote counts as failing from its first failure until that works again', async () => {
  const { emptyRemote, open } = rig();
  const remote = emptyRemote();
  const copy = await open('copy', remote);
  expect(copy.remoteFailingSince()).toBeUndefined();
  renameSync(remote, `${remote}.away`);
  await expect(copy.level()).rejects.toThrow('cannot be used');
  const since = copy.remoteFailingSince();
  await expect(copy.level()).rejects.toThrow('cannot be used');
  expect([typeof since, copy.remoteFailingSince()]).toEqual(['number', since]);
  renameSync(`${remote}.away`, remote);
  await copy.level();
  expect(copy.remoteFailingSince()).toBeUndefined();

  const refusing = join(writeFiles(remote, { 'hooks/pre-receive': '#!/bin/sh\nexit 1\n' }), 'hooks/pre-receive');
  chmodSync(refusing, 0o755);
  await expect(copy.write(FACT)).rejects.toThrow('cannot be used');
  await copy.level();
  expect(copy.remoteFailingSince()).toBeGreaterThan(since);
  rmSync(refusing);
  await copy.write(FACT);
  expect(copy.remoteFailingSince()).toBeUndefined();
});

test('while the remote is down a server starts on its last copy, and doctor fails', async () => {
  const { emptyRemote, open } = rig();
  const remote = emptyRemote();
  await (await open('other', remote)).write(FACT);
  const t = await setUp(scripted({}), { env: { BEAVERS_MEMORY_REMOTE: remote } });
  await t.cli(['status']);
  renameSync(remote, `${remote}.away`);
  const server = await t.serve();
  await t.ask('When do we deploy?');
  expect(t.requestsBy('front')[0].system).toContain(FACT);
  expect(server.output).toContain('Memory is read from the last copy');
  const health = await fetch(server.healthUrl);
  expect([health.status, await health.json()]).toMatchObject([200, { memoryRemoteFailingSince: expect.any(String) }]);
  expect(JSON.parse((await t.cli(['doctor', '--json'])).stdout).checks).toContainEqual(
    expect.objectContaining({ name: 'Memory', status: 'failed', detail: expect.stringContaining('Check its address') }),
  );
});

test.each(['beavers-memory:a%2Flong%2Ftoken', 'a%2Flong%2Ftoken:x-oauth-basic', 'a%2Flong%2Ftoken'])(
  'of the login %s, the token is a secret and the name is not',
  (login) => {
    const redactor = new Redactor();
    memoryRemote({ databaseUrl() {}, optional: () => `https://${login}@git.example.com/team/memory.git` }, redactor);
    expect(redactor.redactKnown('beavers-memory a%2Flong%2Ftoken a/long/token')).toBe(
      'beavers-memory [redacted] [redacted]',
    );
  },
);

test.runIf(process.platform === 'linux')('a token in the address reaches no command line, file or error', async () => {
  const { github } = await setUp(scripted({}));
  const { root, emptyRemote, open } = rig();
  const gitDir = emptyRemote();
  github.addRepository('acme/memory', { gitDir, private: true, defaultBranch: 'main' });
  const addressWith = (login) => `${github.url.replace('//', `//${login}@`)}/acme/memory.git`;
  const commands = new Set();
  const watch = setInterval(() => {
    for (const file of globSync('/proc/[0-9]*/cmdline')) {
      try {
        const command = readFileSync(file, 'utf8');
        if (command.includes(`${new URL(github.url).host}/acme/memory`)) commands.add(command);
      } catch {
        // It has ended.
      }
    }
  }, 50);
  onTestFinished(() => clearInterval(watch));

  const copy = await open('copy', addressWith(`beavers:${github.token}`));
  await copy.write(FACT);
  expect(gitIn(gitDir, 'show', 'main:team.md')).toBe(FACT);
  while (commands.size === 0) await copy.level();
  expect([...commands].join()).not.toContain(github.token);
  expect(() => execFileSync('grep', ['-rq', github.token, root])).toThrow();

  const { message } = await open('other', addressWith('a-wrong-token')).catch((error) => error);
  expect(message).toContain('that its token may write');
  expect(message).not.toContain('a-wrong-token');
});
