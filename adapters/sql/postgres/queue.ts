import { hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { PgBoss } from 'pg-boss';
import type { Clock } from '../../../ports/clock.ts';
import type { Log } from '../../../ports/log.ts';
import type { Queue } from '../../../ports/queue.ts';
import type { Replicas } from '../../../ports/replicas.ts';
import { queueWorkers, type Take } from '../workers.ts';
import type { Pools } from './pools.ts';

interface Data {
  payload: string;
  attempts: number;
}

const SCHEMA = 'beavers_queue';
const BEAT_MS = 2500;
const YEARS = 10 * 365 * 86_400;
const RULES = {
  policy: 'key_strict_fifo',
  // The least that pg-boss allows: so long after a replica dies, another takes its jobs.
  heartbeatSeconds: 10,
  expireInSeconds: 86_399,
  // The workers count attempts themselves, since being put off costs none, and a failed job would block its lane.
  retryLimit: 2 ** 31 - 1,
  retryDelay: 1,
  retentionSeconds: YEARS,
} as const;

/** A job's key as the UUID that pg-boss keeps unique. */
const idOf = (key: string) => hash('sha256', key).replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, '$1-$2-$3-$4-$5');

/**
 * It fetches, where pg-boss would run a polling worker for every slot and wake them all for each job. pg-boss keeps
 * the order of lanes, and the leases.
 */
export async function postgresQueue(
  { pool, fetcher }: Pools,
  replicas: Replicas,
  clock: Clock,
  log: Log,
): Promise<Queue> {
  const boss = new PgBoss({
    db: { executeSql: (text, values) => pool.query(text, values) },
    ...{ schema: SCHEMA, schedule: false, superviseIntervalSeconds: 2, monitorIntervalSeconds: 2 },
  });
  boss.on('error', (error) => log.warn('The queue had a failure', error));
  await replicas.claim('queue set-up', () => boss.start());
  const queues = new LRUCache<string, true>({
    max: 100,
    fetchMethod: (name) => replicas.claim('queue set-up', () => boss.createQueue(name, RULES)).then(() => true),
  });
  // The database's clock decides what is due.
  const inSeconds = (time: number) => Math.max(0, time - clock.now()) / 1000;

  const leases = new Map<string, { id: string; retryCount: number }>();
  const take: Take = async (queue, batchSize) => {
    await queues.fetch(queue);
    return (await boss.fetch<Data>(queue, { batchSize, db: fetcher })).flatMap(({ id, retryCount, data }) => {
      const lapsed = leases.get(id);
      if (lapsed) {
        // This replica is still at work on it, and its claims do not keep itself out.
        lapsed.retryCount = retryCount;
        return [];
      }
      const lease = { id, retryCount };
      leases.set(id, lease);
      const beat = setInterval(
        () => boss.touch(queue, lease).catch((error) => log.warn('A lease was not renewed', error)),
        BEAT_MS,
      );
      const letGo = () => {
        clearInterval(beat);
        if (leases.get(id) === lease) leases.delete(id);
      };
      const remove = async () => {
        letGo();
        await boss.deleteJob(queue, lease);
      };
      async function putOff(until: number | undefined, attempts: number): Promise<void> {
        if (until === undefined) return remove();
        letGo();
        await boss.fail(queue, lease);
        await boss.update(queue, { ...data, attempts }, { id, startAfter: inSeconds(until) });
      }
      return { id, ...data, remove, putOff };
    });
  };

  const { wake, work, stop } = queueWorkers(take, clock, log);
  replicas.hear('job', wake);

  return {
    work,
    stop,

    async add({ queue, key, lane, payload }) {
      await queues.fetch(queue);
      const [id, data] = [idOf(key), { payload, attempts: 0 }];
      if (!(await boss.send(queue, data, { id, singletonKey: lane })))
        await boss.update(queue, data, { id, startAfter: 0 });
      wake(queue);
      replicas.tell('job', queue);
    },

    async hasten(queue) {
      await pool.query(`update ${SCHEMA}.job set start_after = now() where name = $1 and start_after > now()`, [queue]);
    },

    async depth() {
      return (await pool.query(`select count(*) from ${SCHEMA}.job where state <= 'active'`)).rows[0].count;
    },
  };
}
