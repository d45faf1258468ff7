import { type Selectable, sql } from 'kysely';
import type { CallStore, EventStore, Token, TokenStore } from '../../ports/api-store.ts';
import type { Clock } from '../../ports/clock.ts';
import type { Database } from './schema.ts';
import type { ApiTables } from './tables/api.ts';

// A reader that stalls holds one page, and an event can have 100,000 characters.
const PAGE = 10;

const toToken = (row: Selectable<ApiTables['api_tokens']>): Token => ({
  id: row.id,
  name: row.name,
  scopes: JSON.parse(row.scopes),
  repos: row.repos === null ? undefined : JSON.parse(row.repos),
  createdAt: row.created_at,
  expiresAt: row.expires_at ?? undefined,
});

export function sqlTokens(db: Database): TokenStore {
  const tokens = db.selectFrom('api_tokens').selectAll();
  return {
    async add({ id, name, scopes, repos, createdAt, expiresAt }) {
      const lists = { scopes: JSON.stringify(scopes), repos: repos ? JSON.stringify(repos) : null };
      const inserted = await db
        .insertInto('api_tokens')
        .values({ id, name, ...lists, created_at: createdAt, expires_at: expiresAt ?? null })
        .onConflict((conflict) => conflict.column('name').doNothing())
        .executeTakeFirst();
      return Boolean(inserted.numInsertedOrUpdatedRows);
    },

    async find(by, value) {
      const row = await tokens.where(by, '=', value).executeTakeFirst();
      return row && toToken(row);
    },

    list: async () => (await tokens.orderBy('name').execute()).map(toToken),

    remove: async (name) =>
      (await db.deleteFrom('api_tokens').where('name', '=', name).executeTakeFirst()).numDeletedRows > 0,
  };
}

export function sqlApiEvents(db: Database, clock: Clock): EventStore {
  const of = (thread: string) => db.selectFrom('api_events').where('thread', '=', thread);

  async function idOf(thread: string, key?: string): Promise<number> {
    const events = key === undefined ? of(thread).orderBy('id', 'desc') : of(thread).where('key', '=', key);
    return (await events.select('id').limit(1).executeTakeFirst())?.id ?? 0;
  }

  return {
    idOf,

    // Not a serial number, which can be committed after a higher one that a reader has already passed.
    async append(thread, key, event) {
      const id = of(thread).select(sql<number>`coalesce(max(id), 0) + 1`.as('next'));
      const { request, type } = event;
      const insert = db
        .insertInto('api_events')
        .values({ thread, id, key, request, type, event: JSON.stringify(event), created_at: clock.now() })
        .onConflict((conflict) => conflict.doNothing());
      for (;;) {
        // Otherwise another replica took the number.
        if ((await insert.executeTakeFirst()).numInsertedOrUpdatedRows || (await idOf(thread, key))) return;
      }
    },

    async after(thread, id, { request, types } = {}) {
      let events = of(thread).where('id', '>', id);
      if (request) events = events.where('request', '=', request);
      if (types) events = events.where('type', 'in', types);
      const rows = await events.select(['id', 'event']).orderBy('id').limit(PAGE).execute();
      return rows.map((row) => ({ id: row.id, event: JSON.parse(row.event) }));
    },

    async countRequests(thread) {
      const requests = of(thread).where('type', '=', 'request');
      return (await requests.select(db.fn.countAll<number>().as('count')).executeTakeFirstOrThrow()).count;
    },
  };
}

export function sqlApiCalls(db: Database): CallStore {
  const calls = db.selectFrom('api_calls');
  return {
    async add({ at, ok, ...call }) {
      await db
        .insertInto('api_calls')
        .values({ ...call, ok: Number(ok), created_at: at })
        .execute();
    },

    async countSince(token, since) {
      const recent = calls.where('token', '=', token).where('created_at', '>', since);
      return (await recent.select(db.fn.countAll<number>().as('count')).executeTakeFirstOrThrow()).count;
    },

    async latest(limit, token) {
      const chosen = token === undefined ? calls : calls.where('token', '=', token);
      const rows = await chosen.selectAll().orderBy('id', 'desc').limit(limit).execute();
      return rows.map(({ id: _, ok, created_at, ...call }) => ({ ...call, ok: ok === 1, at: created_at }));
    },
  };
}

/** A conversation goes whole, once its last event is old. A token goes only once it has been expired for as long. */
export async function pruneApi(db: Database, before: number): Promise<void> {
  const live = db.selectFrom('api_events').select('thread').where('created_at', '>=', before);
  await db.deleteFrom('api_events').where('created_at', '<', before).where('thread', 'not in', live).execute();
  await db.deleteFrom('api_calls').where('created_at', '<', before).execute();
  await db.deleteFrom('api_tokens').where('expires_at', '<', before).execute();
}
