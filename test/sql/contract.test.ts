import { describe, expect, onTestFinished, test } from 'vitest';
import {
  openSqlite,
  sqlEffects,
  sqlLedger,
  sqlPullRequestLog,
  sqlQueue,
  sqlRunStore,
} from '../../adapters/sql/index.ts';
import { openPostgres } from '../../adapters/sql/postgres/index.ts';
import { latch } from '../support/beavers.ts';
import { hasPostgres, usePostgres } from '../support/postgres.ts';
import { fc } from '../support/properties.ts';

const createDatabase = usePostgres();
const parts = { clock: { now: () => Date.now() }, log: { warn() {} }, onLost() {} };

const DATABASES = {
  async SQLite() {
    const db = openSqlite(':memory:');
    return { db, openQueue: async () => sqlQueue(db, parts.clock, parts.log) };
  },
  PostgreSQL: async () => openPostgres((await createDatabase()).url, parts),
};

const AWKWARD = `it's "100%" \\ \0 \ud83e 🦫`;
const runOf = (key, { state = { is: 'accepted' }, createdAt = 2e12, admitted = true, ...trigger } = {}) => ({
  id: `run ${key}`,
  trigger: {
    origin: 'slack',
    key,
    actor: 'U1',
    lane: 'lane',
    destination: { channel: 'C1', thread: '1' },
    sentAt: createdAt,
    text: AWKWARD,
    ...trigger,
  },
  ...{ state, createdAt, admitted, version: 0 },
});

describe.each(hasPostgres ? Object.keys(DATABASES) : ['SQLite'])('%s', (name) => {
  async function openQueue() {
    const queue = await (await DATABASES[name]()).openQueue();
    onTestFinished(() => queue.stop());
    return queue;
  }

  test('the queue runs each job to success once, in order within its lane, and never beyond its slots', async () => {
    const queue = await openQueue();
    const jobs = fc.array(
      fc.record({ lane: fc.constantFrom('a', 'b', 'c', 'd'), fails: fc.nat(5).map((n) => n === 0) }),
      { minLength: 1, maxLength: 20 },
    );
    let round = 0;
    await fc.assert(
      fc.asyncProperty(jobs, fc.integer({ min: 1, max: 3 }), async (planned, slots) => {
        const own = `q${round++}`;
        for (const [index, { lane }] of [...planned.entries(), ...planned.entries()])
          await queue.add({ queue: own, key: `${own} ${index}`, lane, payload: String(index) });
        const done = [];
        let [running, most] = [0, 0];
        queue.work(own, slots, async (payload, attempt) => {
          most = Math.max(most, ++running);
          await new Promise(setImmediate);
          running--;
          if (planned[payload].fails && attempt === 1) throw new Error('Once');
          done.push(Number(payload));
        });
        await expect.poll(() => queue.hasten(own).then(queue.depth)).toBe(0);
        const byLane = (indexes) => Object.groupBy(indexes, (index) => planned[index].lane);
        expect(byLane(done)).toEqual(byLane([...planned.keys()]));
        expect(most).toBeLessThanOrEqual(slots);
      }),
      { numRuns: 8 },
    );
  });

  test('a job that is put off keeps its place and its attempts, and holds up no other lane', async () => {
    const queue = await openQueue();
    const seen = [];
    let held = true;
    queue.work('q', 1, async (payload, attempt) => {
      seen.push(`${payload} ${attempt}`);
      return held && payload === 'first' ? Date.now() + 3_600_000 : undefined;
    });
    const add = (payload, lane) => queue.add({ queue: 'q', key: payload, lane, payload });
    for (const [payload, lane] of [
      ['first', 'a'],
      ['second', 'a'],
      ['other', 'b'],
    ])
      await add(payload, lane);
    await expect.poll(() => queue.depth()).toBe(2);
    held = false;
    await add('first', 'a');
    await expect.poll(() => queue.depth()).toBe(0);
    await add('other', 'b');
    await expect.poll(() => seen).toEqual(['first 1', 'other 1', 'first 1', 'second 1', 'other 1']);
  });

  test('stopping lets the running job end, and starts no other', async () => {
    const queue = await openQueue();
    const [begun, finish] = [latch(), latch()];
    queue.work('q', 1, () => begun.resolve() ?? finish.promise);
    for (const key of ['a', 'b']) await queue.add({ queue: 'q', key, lane: key, payload: key });
    await begun.promise;
    const stopped = queue.stop();
    finish.resolve();
    await stopped;
    expect(await queue.depth()).toBe(1);
  });

  test('a run is stored once and whole, and of two writers one moves it', async () => {
    const runs = sqlRunStore((await DATABASES[name]()).db);
    const run = runOf('a');
    expect((await Promise.all([runs.create(run), runs.create({ ...run, id: 'twin' })])).sort()).toEqual([false, true]);
    const stored = await runs.find(run.trigger);
    expect(stored).toEqual({ ...run, id: stored.id });
    const moves = await Promise.all([1, 2].map((attempt) => runs.move(stored, { is: 'answering', attempt })));
    expect(moves.filter(Boolean)).toEqual([await runs.get(stored.id)]);
    await runs.record([{ runId: stored.id, at: 2e12, event: { type: 'step', text: AWKWARD } }]);
  });

  test('runs are found by thread, actor, state and key', async () => {
    const runs = sqlRunStore((await DATABASES[name]()).db);
    const due = {
      origin: 'event',
      admitted: false,
      lane: 'events',
      destination: { channel: 'C2' },
      state: { is: 'due' },
    };
    const all = [
      runOf('late', { createdAt: 2e12 + 2 }),
      runOf('early', { createdAt: 2e12 + 1 }),
      runOf('done', { state: { is: 'done' } }),
      ...['s:a:1', 's:a:2', 's:A:3', 's:a-b:4', 's_a:5'].map((key, index) =>
        runOf(key, { ...due, createdAt: 2e12 + index }),
      ),
    ];
    for (const run of all) await runs.create(run);
    const keys = (found) => found.map(({ trigger }) => trigger.key);
    expect(keys(await runs.unfinishedBeside(all[0].trigger))).toEqual(['early', 'late']);
    expect(keys(await runs.unfinished('slack'))).toEqual(['early', 'late']);
    expect(keys(await runs.latest('s:a:', 5))).toEqual(['s:a:2', 's:a:1']);
    expect(keys(await runs.inStates(['due'], { lane: 'events', limit: 2 }))).toEqual(['s:a:1', 's:a:2']);
    expect([
      await runs.countIn('due'),
      await runs.countAdmitted('U1', 2e12),
      await runs.countUnanswered('slack'),
    ]).toEqual([5, 2, 2]);
    await runs.markRefused('run done');
    expect([await runs.hasAsked(all[0].trigger), await runs.hasAsked(all[1].trigger)]).toEqual([true, false]);
    expect((await runs.recent('slack', 0, 5)).map(({ key }) => key)).toEqual(['late', 'early']);
  });

  test('effects, the ledger and publications keep what they are given', async () => {
    const { db } = await DATABASES[name]();
    const effects = sqlEffects(db, parts.clock);
    const crash = { key: 'k', perform: () => Promise.reject(new Error('Crash')), lookUp: async () => 'found' };
    await expect(effects.once(crash)).rejects.toThrow('Crash');
    expect(await effects.once(crash)).toEqual({ result: 'found', performed: false });

    const ledger = sqlLedger(db);
    for (const value of [{ text: AWKWARD }, [1], undefined]) {
      await ledger.set('k', value);
      expect(await ledger.get('k')).toEqual(value);
    }

    const log = sqlPullRequestLog(db);
    const { trigger } = runOf('a');
    for (const commit of ['one', 'two', 'two'])
      await log.record({ trigger, repo: 'Acme/Shop', number: 1, commit, own: true });
    expect((await log.watched()).map(({ commit }) => commit)).toEqual(['two']);
    expect([(await log.inThread(trigger)).length, await log.isOwn('acme/shop', 1)]).toEqual([2, true]);
  });
});

test.runIf(hasPostgres)('a claim keeps other replicas out, and PostgreSQL refuses a newer format by name', async () => {
  const database = await createDatabase();
  const [one, other] = await Promise.all([openPostgres(database.url, parts), openPostgres(database.url, parts)]);
  let [inside, most] = [0, 0];
  const visit = async ({ replicas }) => {
    for (let round = 0; round < 10; round++) {
      await replicas.claim('a name', async () => {
        most = Math.max(most, ++inside);
        await database.query('select 1');
        inside--;
      });
    }
  };
  await Promise.all([visit(one), visit(other)]);
  expect([most, await one.replicas.leads(), await other.replicas.leads()]).toEqual([1, true, false]);

  await database.query('update beavers_format set format = 99');
  await expect(openPostgres(database.url, parts)).rejects.toThrow('format 99');
});
