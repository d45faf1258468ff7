import { randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { PoolClient } from 'pg';
import type { Replicas } from '../../../ports/replicas.ts';

const RETRY_MS = { first: 5, longest: 200 };
const LOCK = 'hashtextextended(current_schema() || $1, 0)';

/**
 * On one connection of its own. PostgreSQL frees its locks when it ends, and lets it take one again that it holds.
 * If it breaks, this replica's claims are void, and `onLost` must end the process.
 */
export async function postgresReplicas(client: PoolClient, onLost: (error: Error) => void): Promise<Replicas> {
  const self = randomUUID();
  const heard = new EventEmitter().setMaxListeners(0);
  const oneAtATime = pLimit(1);
  const ask = (text: string, ...values: string[]) => oneAtATime(() => client.query(text, values));
  const tryLock = async (name: string): Promise<boolean> =>
    (await ask(`select pg_try_advisory_lock(${LOCK}) as won`, name)).rows[0].won;
  let leading = false;

  client.on('error', onLost);
  client.on('notification', ({ payload = '' }) => {
    const [from, topic, news] = JSON.parse(payload);
    if (from !== self) heard.emit(`about ${topic}`, news);
  });
  // So that a machine that vanishes holds nothing for more than half a minute.
  await client.query(
    'set tcp_keepalives_idle = 10; set tcp_keepalives_interval = 5; set tcp_keepalives_count = 3; listen beavers',
  );

  return {
    async claim(name, work) {
      for (let wait = RETRY_MS.first; !(await tryLock(name)); wait = Math.min(wait * 2, RETRY_MS.longest))
        await setTimeout(wait);
      try {
        return await work();
      } finally {
        await ask(`select pg_advisory_unlock(${LOCK})`, name);
      }
    },

    async leads() {
      leading ||= await tryLock('leader');
      return leading;
    },

    tell(topic, news) {
      ask("select pg_notify('beavers', $1)", JSON.stringify([self, topic, news])).catch(onLost);
    },

    hear: (topic, listener) => void heard.on(`about ${topic}`, listener),
  };
}
