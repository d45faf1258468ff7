import { cpSync, mkdtempSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import pg from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import { volumeOf } from '../../adapters/home/volume.ts';
import { healthReport } from '../../src/health/report.ts';
import { gitIn } from '../../standins/sample-repository.ts';
import { latch, scripted, setUp } from '../support/beavers.ts';
import { hasPostgres, replicasOf, usePostgres } from '../support/postgres.ts';
import { fc } from '../support/properties.ts';

const newDatabase = usePostgres();

async function serving(env = {}) {
  const t = await setUp(scripted({}), { env });
  const server = await t.serve();
  const health = () => fetch(server.healthUrl).then(async (response) => [response.status, await response.json()]);
  return { t, server, health, memory: join(t.home, 'memory') };
}

test('health is fixed words and counts, and its write leaves nothing in memory', async () => {
  const { t, health, memory } = await serving();
  await t.ask('Hi');
  await t.settled();
  const state = () => [readdirSync(memory), gitIn(memory, 'rev-parse', 'HEAD'), gitIn(memory, 'status', '--porcelain')];
  const before = state();
  expect(await health()).toEqual([
    200,
    {
      ...{ status: 'ok', socket: 'connected', lastGap: null, queued: 0 },
      ...{ home: 'ok', memory: 'writable', database: 'ok', memoryRemoteFailingSince: null },
      search: { ranking: 'lexical', reason: 'Run beavers doctor to see why.' },
    },
  ]);
  expect(state()).toEqual(before);
});

test('memory that cannot be written gives 503 until it can, and only the log names the path', async () => {
  const { t, server, health, memory } = await serving();
  renameSync(memory, `${memory}-away`);
  writeFileSync(memory, '');
  await expect.poll(health).toMatchObject([503, { status: 'unavailable', memory: 'unwritable', database: 'ok' }]);
  expect(JSON.stringify(await health())).not.toContain(t.folder);
  await expect.poll(() => server.output.match(/Unhealthy \(memory.*\.beavers-health/g)).toHaveLength(1);
  rmSync(memory);
  renameSync(`${memory}-away`, memory);
  await expect.poll(health).toMatchObject([200, { memory: 'writable' }]);
});

test('a home that vanishes, or is replaced by a copy, gives 503', async () => {
  const { t, health } = await serving();
  await t.ask('Hi');
  await t.settled();
  renameSync(t.home, `${t.home}-away`);
  await expect.poll(health).toMatchObject([503, { home: expect.stringMatching(/missing|replaced/) }]);
  cpSync(`${t.home}-away`, t.home, { recursive: true });
  await expect.poll(health).toMatchObject([503, { home: 'replaced', memory: 'writable' }]);
});

test('a database that another program keeps locked gives 503 until it lets go', async () => {
  const { t, health } = await serving();
  await t.ask('Hi');
  await t.settled();
  using other = new DatabaseSync(join(t.home, 'beavers.db'), { timeout: 5000 });
  other.exec('begin immediate');
  await expect.poll(health).toMatchObject([503, { database: 'unavailable' }]);
  other.exec('rollback');
  await expect.poll(health).toMatchObject([200, { database: 'ok' }]);
});

test.runIf(hasPostgres)('a PostgreSQL that does not answer gives 503 until it does', async () => {
  const [t, database] = [await setUp(scripted({})), await newDatabase()];
  const { healthUrl } = await replicasOf(t, database).start(0);
  const status = async () => (await fetch(healthUrl)).status;
  await expect.poll(status).toBe(200);
  const other = new pg.Client(database.url);
  await other.connect();
  await other.query('begin; lock table ledger');
  await expect.poll(status).toBe(503);
  await other.end();
  await expect.poll(status).toBe(200);
});

test('callers share one write, and a database that never answers is asked once', async () => {
  const calls = { memory: 0, database: 0 };
  const health = healthReport({
    ...{ socket: () => ({ connected: true }), search: () => ({ ranking: 'hybrid' }), home: async () => 'ok' },
    log: { warn() {} },
    memoryRemoteFailingSince() {},
    queued: () => latch().promise,
    writeMemory: async () => void calls.memory++,
    writeDatabase: () => ++calls.database && latch().promise,
  });
  const answers = await Promise.all(Array.from({ length: 200 }, health));
  expect(calls).toEqual({ memory: 1, database: 1 });
  expect([answers.at(-1), await health()]).toMatchObject(
    Array(2).fill({ ok: false, body: { database: 'unavailable', queued: null } }),
  );
  expect(calls.database).toBe(1);
});

test.runIf(process.platform === 'linux')('a required volume that will not last gives 503, and the fix', async () => {
  const home = mkdtempSync('/dev/shm/beavers-');
  onTestFinished(() => rmSync(home, { recursive: true }));
  const { t, server, health } = await serving({ BEAVERS_HOME: home, BEAVERS_VOLUME: 'Required' });
  expect(await health()).toMatchObject([503, { home: 'temporary volume', memory: 'writable' }]);
  await expect.poll(() => server.output).toContain('Mount a named volume');
  await expect(t.serve({ BEAVERS_HOME: t.home, BEAVERS_VOLUME: 'yes' })).rejects.toThrow('required or optional');
});

const ROOT = '600 500 0:52 / / rw,relatime master:1 - overlay overlay rw';
const mount = (source, at, type = 'ext4') => `610 600 8:1 ${source} ${at} rw,relatime - ${type} /dev/sda1 rw`;

test.each([
  ['not mounted', []],
  ['not mounted', [mount('/srv', '/data2'), mount('/srv', '/data/memory')]],
  ['ok', [mount('/var/lib/docker/volumes/beavers_data/_data', '/data')]],
  ['ok', [mount('/', '/data', 'tmpfs'), mount('/srv/beavers', '/data')]],
  ['anonymous volume', [mount(`/var/lib/docker/volumes/${'3f'.repeat(32)}/_data`, '/data')]],
  ['temporary volume', [mount('/', '/data', 'tmpfs')]],
  ['temporary volume', [mount('/var/lib/kubelet/pods/1/volumes/kubernetes.io~empty-dir/data', '/data')]],
])('/data is "%s" with the mounts %j', (verdict, mounts) => {
  expect(volumeOf('/data', [ROOT, ...mounts, ''].join('\n'))).toBe(verdict);
});

test('a mount is found whatever its folder is called', () => {
  const escaped = (path) =>
    path.replace(/[ \t\n\\]/g, (char) => `\\${char.charCodeAt(0).toString(8).padStart(3, '0')}`);
  const name = fc.string({ minLength: 1, unit: fc.constantFrom(...'a- \t\n\\04é') });
  return fc.assert(
    fc.property(
      name,
      (folder) => volumeOf(`/${folder}/home`, `${ROOT}\n${mount('/', escaped(`/${folder}`))}`) === 'ok',
    ),
  );
});
