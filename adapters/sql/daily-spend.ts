import { setImmediate } from 'node:timers/promises';
import { sql } from 'kysely';
import type { Clock } from '../../ports/clock.ts';
import type { ModelSpend, Records } from '../../ports/dashboard.ts';
import type { RunEvent } from '../../ports/run-event.ts';
import type { Database } from './schema.ts';
import { isEventOfType } from './tables/dashboard.ts';

const DAY_MS = 24 * 3_600_000;
const KEPT_MS = 366 * DAY_MS;
// Events are stored a little after they happen, and the clocks of replicas differ.
const SETTLED_MS = 5 * 60_000;
const STEP_ROWS = 2000;

export type AddTurn = (models: ModelSpend[], event: RunEvent) => void;

/** Turns are summed when someone looks, never when they are written, and each sum is kept. */
export function sqlDailySpend(db: Database, clock: Clock, addTurn: AddTurn): Records['spend'] {
  const turns = db.selectFrom('events').where(sql.raw<boolean>(isEventOfType('turn')));

  async function add(models: ModelSpend[], start: number, end: number): Promise<void> {
    for (let from = start; from < end; await setImmediate()) {
      const rest = turns.where('at', '>=', from).where('at', '<', end);
      const last = await rest.select('at').orderBy('at').limit(1).offset(STEP_ROWS).executeTakeFirst();
      const until = last ? last.at + 1 : end;
      const step = turns.select('event').where('at', '>=', from).where('at', '<', until);
      for (const { event } of await step.execute()) addTurn(models, JSON.parse(event));
      from = until;
    }
  }

  return async (count) => {
    const now = clock.now();
    const first = (Math.floor(now / DAY_MS) - count + 1) * DAY_MS;
    const stored = await db.selectFrom('daily_spend').selectAll().where('day', '>=', first).execute();
    const days = [];
    const advanced = [];
    for (let day = first; day <= now; day += DAY_MS) {
      const row = stored.find((one) => one.day === day);
      const models: ModelSpend[] = JSON.parse(row?.models ?? '[]');
      let counted = row?.counted_until ?? day;
      const settled = Math.min(day + DAY_MS, now - (now % SETTLED_MS) - SETTLED_MS);
      if (settled > counted) {
        await add(models, counted, settled);
        counted = settled;
        advanced.push({ day, counted_until: counted, models: JSON.stringify(models) });
      }
      await add(models, counted, day + DAY_MS);
      days.push({ day, models });
    }
    if (advanced.length === 0) return days;

    // A row is replaced whole, so two replicas that sum at once count nothing twice.
    await db
      .insertInto('daily_spend')
      .values(advanced)
      .onConflict((conflict) =>
        conflict.column('day').doUpdateSet(({ ref }) => ({
          counted_until: ref('excluded.counted_until'),
          models: ref('excluded.models'),
        })),
      )
      .execute();
    await db
      .deleteFrom('daily_spend')
      .where('day', '<', now - KEPT_MS)
      .execute();
    return days;
  };
}
