import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { openSqlite, sqlRunStore } from '../../adapters/sql/index.ts';

export const PAGES = ['', '/approvals', '/memory', '/queue', '/audit', '/cost'];
export const DAY_MS = 24 * 3_600_000;

/** Starts a server, and gives ways to visit its dashboard without a browser. */
export async function serveDashboard(t, env = {}) {
  const server = await t.serve(env);
  const { origin } = new URL(server.healthUrl);
  const request = (path, { cookie = '', headers = {}, ...rest } = {}) =>
    fetch(`${origin}/dashboard${path}`, { redirect: 'manual', headers: { cookie, ...headers }, ...rest });
  const link = async () => (await t.cli(['dashboard'], { env: { BEAVERS_PUBLIC_URL: origin } })).stdout.trim();
  const exchange = (given, headers = {}) =>
    request('/sign-in', {
      method: 'POST',
      headers,
      body: new URLSearchParams({ secret: new URL(given).hash.slice(1) }),
    });
  const session = async () => (await exchange(await link())).headers.get('set-cookie').split(';')[0];
  let cookie: string;
  async function source(path) {
    cookie ??= await session();
    return (await request(path, { cookie })).text();
  }
  const read = async (path) =>
    (await source(path))
      .replace(/<[^>]+>/g, ' ')
      .replace(/\s+/g, ' ')
      .replaceAll('&quot;', '"');
  return { server, origin, request, link, exchange, session, source, read };
}

export const turn = (cost, model = 'acme/large') => ({
  ...{ type: 'turn', model, cost, ms: 900 },
  tokens: { input: 1000, cacheRead: 0, cacheWrite: 0, output: 100 },
});

/** Stores runs and events as a server would have. */
export function recordsOf(t) {
  const db = openSqlite(join(t.home, 'beavers.db'));
  onTestFinished(() => db.destroy());
  const runs = sqlRunStore(db);
  const record = (runId, at, events) => runs.record(events.map((event) => ({ runId, at, event })));
  return {
    db,
    record,
    async store(
      id,
      { text = id, actor = t.requester, origin = 'slack', at = Date.now(), state = { is: 'done' }, events = [] },
    ) {
      const trigger = { origin, key: id, actor, text, lane: id, destination: { channel: t.channel } };
      await runs.create({ id, trigger, state, version: 1, createdAt: at, admitted: false });
      if (events.length > 0) await record(id, at, events);
    },
  };
}
