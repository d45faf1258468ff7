import { randomUUID } from 'node:crypto';
import { describe, expect, onTestFinished, test } from 'vitest';
import { ALONE } from '../../adapters/sql/alone.ts';
import { sqlEntries } from '../../adapters/sql/entries.ts';
import { sqlHistory } from '../../adapters/sql/history.ts';
import { openSqlite, sqlRunStore } from '../../adapters/sql/index.ts';
import { openPostgres } from '../../adapters/sql/postgres/index.ts';
import { openPools } from '../../adapters/sql/postgres/pools.ts';
import { postgresQueue } from '../../adapters/sql/postgres/queue.ts';
import { latch } from '../support/beavers.ts';
import { hasPostgres, usePostgres } from '../support/postgres.ts';

const createDatabase = usePostgres();
const parts = { clock: Date, log: { warn() {} }, onLost() {} };

describe.runIf(hasPostgres)('PostgreSQL', () => {
  test('a replica that waits for a claim goes before the next work of the one that has it', async () => {
    const database = await createDatabase();
    const [one, other] = await Promise.all([0, 1].map(async () => (await openPostgres(database.url, parts)).replicas));
    const [entered, finish, order] = [latch(), latch(), []];
    const enter = (replicas, name) => replicas.claim('login', async () => order.push(name));
    const first = one.claim('login', () => entered.resolve() ?? finish.promise);
    await entered.promise;
    await enter(one, 'beside the first');

    const waiting = enter(other, 'other');
    const holders = "select distinct pid from pg_locks where locktype = 'advisory' and mode = 'ExclusiveLock'";
    await expect.poll(() => database.query(holders)).toHaveLength(2);
    const next = enter(one, 'next');
    await one.claim('something else', async () => finish.resolve());
    await Promise.all([first, waiting, next]);
    expect([order, await database.query(holders)]).toEqual([['beside the first', 'other', 'next'], []]);
  });

  test('fetching from a sudden backlog reads each job a few times, and not once for every other', async () => {
    const BACKLOG = 300;
    const database = await createDatabase();
    const { pool, fetcher } = openPools(database.url, parts.log);
    const explained = latch();
    const explaining = {
      async executeSql(text) {
        const { rows } = await fetcher.executeSql(`explain (analyze, format json) ${text}`);
        explained.resolve(rows[0]['QUERY PLAN'][0].Plan);
        return { rows: [] };
      },
    };
    const queue = await postgresQueue({ pool, fetcher: explaining }, ALONE, Date, parts.log);
    onTestFinished(() => queue.stop());
    const add = (name, key) => queue.add({ queue: name, key, lane: key, payload: key });
    await add('other', 'old');
    await database.query('analyze; alter table beavers_queue.job_common set (autovacuum_enabled = off)');
    await Promise.all(Array.from({ length: BACKLOG }, (_, index) => add('q', String(index))));
    queue.work('q', 1, async () => {});

    const rowsIn = (step) =>
      (step.Plans ?? []).reduce((sum, inner) => sum + rowsIn(inner), step['Actual Rows'] * step['Actual Loops']);
    const rows = rowsIn(await explained.promise);
    expect(rows).toBeGreaterThan(BACKLOG);
    expect(rows).toBeLessThan(20 * BACKLOG);
  });
});

describe.each(hasPostgres ? ['SQLite', 'PostgreSQL'] : ['SQLite'])('%s', (name) => {
  async function open() {
    const db =
      name === 'SQLite' ? openSqlite(':memory:') : (await openPostgres((await createDatabase()).url, parts)).db;
    const runs = sqlRunStore(db);
    function add(key, { id = randomUUID(), origin = 'slack', is = 'done' } = {}) {
      const trigger = { origin, key, actor: 'U1', lane: key, text: 'Words', destination: { channel: 'C1' } };
      return runs.create({ id, trigger, state: { is }, version: 0, createdAt: 1000, admitted: true });
    }
    const prune = () => sqlHistory(db).prune({ before: 2000, isOver: async () => true, rest: async () => {} });
    return { db, runs, add, prune };
  }

  test('a deletion keeps a later request out, leaves an earlier one, is not listed, and is pruned', async () => {
    const { db, runs, add, prune } = await open();
    await add('earlier', { is: 'accepted' });
    for (const key of ['earlier', 'later', 'later']) await runs.forestall({ origin: 'slack', key }, 1000);
    expect(await add('later', { is: 'accepted' })).toBe(false);
    expect((await runs.unfinished('slack')).map(({ trigger }) => trigger.key)).toEqual(['earlier']);
    const { entries } = await sqlEntries(db)({ kinds: ['request'], limit: 9, before: 2000 });
    expect([entries.map(({ run }) => run.trigger.key), await prune()]).toEqual([['earlier'], 1]);
  });

  test("pruning drops an event's offer and keeps its key, whatever its repository is called", async () => {
    const { add, prune } = await open();
    const [id, key] = [randomUUID(), 'github:acme/special-offer2:issue:1'];
    await add(key, { origin: 'event', id });
    await add(`${key}-offer1.0`, { origin: 'event', id: `${id}-offer1.0` });
    expect([await prune(), await add(key, { origin: 'event' })]).toEqual([1, false]);
  });
});
