import { randomUUID } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { sqlHistory } from '../../adapters/sql/history.ts';
import { openSqlite, sqlEffects, sqlRunStore } from '../../adapters/sql/index.ts';

import { openPostgres } from '../../adapters/sql/postgres/index.ts';
import { sqlSpend } from '../../adapters/sql/spend.ts';
import { hasPostgres, usePostgres } from '../support/postgres.ts';

const newDatabase = usePostgres();
const [OLD, LIMIT, NEW] = [1000, 2000, 3000];

async function open(kind) {
  const shared =
    kind === 'PostgreSQL' &&
    (await openPostgres((await newDatabase()).url, { clock: Date, log: { info() {}, warn() {} }, onLost() {} }));
  const db = shared ? shared.db : openSqlite(':memory:');
  const runs = sqlRunStore(db);
  const effects = sqlEffects(db, { now: () => OLD });
  async function add({ id = randomUUID(), key = id, origin = 'slack', state = { is: 'done' }, endedAt = OLD } = {}) {
    const trigger = { origin, key, actor: '', lane: key, text: 'Words', destination: { channel: 'C' } };
    await runs.create({ id, trigger, state, version: 1, createdAt: OLD, admitted: true });
    await runs.record([{ runId: id, at: endedAt, event: { type: 'state', state: state.is } }]);
    await effects.once({ key: `slack:${id}:reply:0`, perform: async () => 'posted' });
    await sqlSpend(db, { now: () => OLD }).add([`run:${id}`], { microdollars: 1, tokens: 1 });
    return id;
  }
  const prune = (rest = async () => {}) => sqlHistory(db).prune({ before: LIMIT, isOver: async () => true, rest });
  const column = async (table, name) =>
    (await db.selectFrom(table).select(name).execute()).map((row) => row[name]).sort();
  return { runs, add, prune, column };
}

describe.each(hasPostgres ? ['SQLite', 'PostgreSQL'] : ['SQLite'])('%s', (kind) => {
  test('an unfinished run keeps itself, the run it came from and those it names, with their effects', async () => {
    const { add, prune, column } = await open(kind);
    const [parent, named] = [await add(), await add()];
    const needed = [
      ...[parent, named, await add({ id: `${parent}-offer1.0`, state: { is: 'offered' } })],
      await add({ state: { is: 'answered', steeredBy: [named] } }),
    ].sort();
    const endedLately = await add({ endedAt: NEW });
    for (let count = 0; count < 120; count++) await add();

    expect(await prune()).toBe(120);
    expect(await column('runs', 'id')).toEqual([...needed, endedLately].sort());
    expect(await column('events', 'run_id')).toEqual([...needed, endedLately].sort());
    expect(await column('spend', 'account')).toEqual(needed.map((id) => `run:${id}`).sort());
    expect(await column('effects', 'key')).toEqual(needed.map((id) => `slack:${id}:reply:0`).sort());
  });

  test('an event keeps its key and loses its words, and a series keeps its newest ten', async () => {
    const { runs, add, prune, column } = await open(kind);
    const time = (count) => new Date(count * 60_000).toISOString();
    const series = [
      ['check-in:', time],
      [`schedule:${'a'.repeat(32)}:`, time],
      [`report:${'b'.repeat(32)}:`, (count) => String(count).padStart(6, '0')],
    ];
    for (let count = 0; count < 25; count++) {
      for (const [prefix, suffix] of series) await add({ origin: 'event', key: prefix + suffix(count) });
      await add({ origin: 'event', key: `triage:acme/shop:${100_000 + count}` });
    }
    const newest = () =>
      Promise.all(series.map(async ([prefix]) => (await runs.latest(prefix, 10)).map(({ id }) => id)));
    const before = await newest();

    expect(await prune()).toBe(45);
    expect(await newest()).toEqual(before);
    expect((await runs.latest('triage:', 99)).map(({ trigger }) => trigger.text)).toEqual(Array(25).fill(''));
    expect([await column('events', 'id'), await prune()]).toEqual([[], 0]);
  });

  test('an interrupted pruning is finished by the next', async () => {
    const { add, prune, column } = await open(kind);
    for (let count = 0; count < 120; count++) await add();
    await expect(prune(() => Promise.reject(new Error('Stopped')))).rejects.toThrow('Stopped');
    expect(await prune()).toBe(70);
    expect([await column('runs', 'id'), await column('events', 'id'), await column('effects', 'key')]).toEqual([
      [],
      [],
      [],
    ]);
  });
});
