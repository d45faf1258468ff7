import { sql } from 'kysely';
import type { Clock } from '../../ports/clock.ts';
import type { Records } from '../../ports/dashboard.ts';
import { type AddTurn, sqlDailySpend } from './daily-spend.ts';
import { sqlEntries } from './entries.ts';
import { sqlRunStore } from './run-store.ts';
import type { Database } from './schema.ts';

export function sqlRecords(db: Database, clock: Clock, addTurn: AddTurn): Records {
  const { get } = sqlRunStore(db);
  const unfinished = db.selectFrom('runs').where(sql<boolean>`state_name != 'done'`);
  const runs = async (ids: string[]) => (await Promise.all(ids.map(get))).filter((run) => run !== undefined);

  return {
    runs,
    entries: sqlEntries(db),
    spend: sqlDailySpend(db, clock, addTurn),

    async events(runIds) {
      if (runIds.length === 0) return [];
      const rows = await db.selectFrom('events').selectAll().where('run_id', 'in', runIds).execute();
      return rows
        .sort((a, b) => a.at - b.at || a.id - b.id)
        .map(({ run_id, at, event }) => ({ runId: run_id, at, event: JSON.parse(event) }));
    },

    async inStates(names, limit) {
      // As an expression, or SQLite would walk every run by time to find the few that are unfinished.
      const newest = unfinished.select('id').where('state_name', 'in', names).orderBy(sql`created_at + 0`, 'desc');
      return runs((await newest.limit(limit).execute()).map(({ id }) => id));
    },

    async countUnfinished() {
      const counts = unfinished.select(['state_name', db.fn.countAll<number>().as('count')]).groupBy('state_name');
      return Object.fromEntries((await counts.execute()).map(({ state_name, count }) => [state_name, count]));
    },
  };
}
