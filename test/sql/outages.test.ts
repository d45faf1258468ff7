import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { describe, expect, onTestFinished, test } from 'vitest';
import { openPostgres } from '../../adapters/sql/postgres/index.ts';
import { latch } from '../support/beavers.ts';
import { hasPostgres, usePostgres } from '../support/postgres.ts';

const createDatabase = usePostgres();
const parts = { clock: Date, log: { warn() {} }, onLost() {} };

/** A way to the database that can fall silent, as a broken network does: neither side is told. */
async function networkTo(url) {
  const [, name, folder] = /\/(\w+)\?host=(.+)$/.exec(url);
  const sockets = [];
  const server = createServer((near) => {
    const far = connect(`${folder}/.s.PGSQL.5432`);
    near.pipe(far).pipe(near);
    for (const socket of [near, far]) sockets.push(socket.on('error', () => {}));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return {
    url: `postgres://beavers@127.0.0.1:${server.address().port}/${name}`,
    cut: () => sockets.map((socket) => socket.unpipe()),
  };
}

describe.runIf(hasPostgres)('PostgreSQL', () => {
  test('a replica that is cut off gives up, and only then do its claims go to another', async () => {
    const database = await createDatabase();
    const network = await networkTo(database.url);
    let lost = false;
    const one = await openPostgres(network.url, { ...parts, onLost: () => (lost = true) });
    const other = await openPostgres(database.url, parts);
    expect(await one.replicas.leads()).toBe(true);
    network.cut();
    await expect.poll(() => other.replicas.leads(), { timeout: 50_000, interval: 500 }).toBe(true);
    expect(lost).toBe(true);
  });

  test('a job whose lease lapses is not begun again by the replica that is still at work on it', async () => {
    const database = await createDatabase();
    const queue = await (await openPostgres(database.url, parts)).openQueue();
    const finish = latch();
    onTestFinished(() => finish.resolve() ?? queue.stop());
    const begun = [];
    queue.work('q', 3, async (payload) => {
      begun.push(payload);
      if (payload === 'long') await finish.promise;
    });
    await queue.add({ queue: 'q', key: 'long', lane: 'a', payload: 'long' });
    await expect.poll(() => begun).toEqual(['long']);
    await database.query("update beavers_queue.job set state = 'retry'");
    await queue.add({ queue: 'q', key: 'short', lane: 'b', payload: 'short' });
    await expect.poll(() => begun).toContain('short');
    finish.resolve();
    await expect.poll(() => queue.depth()).toBe(0);
    expect(begun).toEqual(['long', 'short']);
  });

  test('a connection that breaks while it is lent out fails its query, and nothing else', async () => {
    const database = await createDatabase();
    const { db } = await openPostgres(database.url, parts);
    const using = db.connection().execute(async (lent) => {
      await lent.selectFrom('ledger').selectAll().execute();
      await database.query(`select pg_terminate_backend(pid, 5000) from pg_stat_activity where query like '%"ledger"'`);
      return lent.selectFrom('ledger').selectAll().execute();
    });
    await expect(using).rejects.toThrow();
    expect(await db.selectFrom('ledger').selectAll().execute()).toEqual([]);
  });
});
