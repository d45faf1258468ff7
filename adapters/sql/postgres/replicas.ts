import { randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { PoolClient } from 'pg';
import type { Replicas } from '../../../ports/replicas.ts';

const RETRY_MS = { first: 5, longest: 200 };
// A broken network tells neither side. The replica gives up first, so that no claim is ever held twice.
const SILENCE_MS = { beat: 2500, replica: 20_000, database: 30_000 };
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
  // PostgreSQL 13 has only the second, which needs the keep-alives and does not see past a proxy.
  await client.query(`
    select set_config(name, '${SILENCE_MS.database}', false) from pg_settings
      where name in ('idle_session_timeout', 'tcp_user_timeout');
    set tcp_keepalives_idle = 10; set tcp_keepalives_interval = 5; listen beavers`);
  const silence = setTimeout(() => onLost(new Error('It has stopped answering.')), SILENCE_MS.replica).unref();
  setInterval(() => ask('select 1').then(() => silence.refresh(), onLost), SILENCE_MS.beat).unref();

  return {
    async claim(name, work) {
      for (let wait = RETRY_MS.first; !(await tryLock(name)); wait = Math.min(wait * 2, RETRY_MS.longest))
        await sleep(wait);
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
