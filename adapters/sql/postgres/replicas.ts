import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import pLimit from 'p-limit';
import type { PoolClient } from 'pg';
import type { Replicas } from '../../../ports/replicas.ts';

const RETRY_MS = { first: 5, longest: 200 };
// A broken network tells neither side. The replica gives up first, so that no claim is ever held twice.
const SILENCE_MS = { beat: 2500, replica: 20_000, database: 30_000 };
const CLAIM = 'hashtextextended(current_schema() || $1, 0)';
// Held by the replica that is next for a claim. Nobody else takes the claim meanwhile, not even the one that has it.
const TURN = 'hashtextextended(current_schema() || $1, 1)';
const NOBODY_WAITS = `pg_try_advisory_xact_lock_shared(${TURN})`;

/**
 * On one connection of its own. PostgreSQL frees its locks when it ends, and lets it take one again that it holds.
 * If it breaks, this replica's claims are void, and `onLost` must end the process.
 */
export async function postgresReplicas(
  client: PoolClient,
  onLost: (error: Error) => void,
): Promise<Replicas & { hasLeader(): Promise<boolean> }> {
  const self = randomUUID();
  const heard = new EventEmitter().setMaxListeners(0);
  const oneAtATime = pLimit(1);
  const ask = (text: string, ...values: string[]) => oneAtATime(() => client.query(text, values));
  const wins = async (attempt: string, name: string): Promise<boolean> =>
    (await ask(`select ${attempt} as won`, name)).rows[0].won;
  const encoded = (topic: string, news = '') => JSON.stringify([self, topic, news]);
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

  /** It also looks again unasked, since a replica that dies frees its locks without a word. */
  async function waitFor(lock: string, name: string): Promise<void> {
    for (let wait = RETRY_MS.first; ; wait = Math.min(wait * 2, RETRY_MS.longest)) {
      const freed = once(heard, `about freed ${name}`, { signal: AbortSignal.timeout(wait) }).catch(() => {});
      if (await wins(`pg_try_advisory_lock(${lock})`, name)) return;
      await freed;
    }
  }

  async function take(name: string): Promise<void> {
    if (await wins(`case when ${NOBODY_WAITS} then pg_try_advisory_lock(${CLAIM}) else false end`, name)) return;
    await waitFor(TURN, name);
    await waitFor(CLAIM, name);
    await ask(`select pg_advisory_unlock(${TURN})`, name);
  }

  return {
    async claim(name, work) {
      await take(name);
      try {
        return await work();
      } finally {
        await ask(
          `select pg_advisory_unlock(${CLAIM}), case when not ${NOBODY_WAITS} then pg_notify('beavers', $2) end`,
          name,
          encoded(`freed ${name}`),
        );
      }
    },

    async leads() {
      leading ||= await wins(`pg_try_advisory_lock(${CLAIM})`, 'leader');
      return leading;
    },

    hasLeader: async () => leading || !(await wins(`pg_try_advisory_xact_lock_shared(${CLAIM})`, 'leader')),

    tell(topic, news) {
      ask("select pg_notify('beavers', $1)", encoded(topic, news)).catch(onLost);
    },

    hear: (topic, listener) => void heard.on(`about ${topic}`, listener),
  };
}
