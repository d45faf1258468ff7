import type { Pool } from 'pg';
import type { Clock } from '../../../ports/clock.ts';
import type { Shelf } from '../../../ports/shelf.ts';

export const postgresShelf = (pool: Pool, clock: Clock): Shelf => ({
  async put(key, bytes) {
    const upsert = 'insert into shelf values ($1, $2, $3) on conflict (key) do update set bytes = $2, created_at = $3';
    await pool.query(upsert, [key, bytes, clock.now()]);
  },

  get: async (key) => (await pool.query('select bytes from shelf where key = $1', [key])).rows[0]?.bytes,

  keys: async (prefix) =>
    (await pool.query('select key from shelf where starts_with(key, $1) order by key', [prefix])).rows.map(
      ({ key }) => key,
    ),

  async removeOlderThan(prefix, time) {
    await pool.query('delete from shelf where starts_with(key, $1) and created_at < $2', [prefix, time]);
  },
});
