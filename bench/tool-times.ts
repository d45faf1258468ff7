import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { setTimeout } from 'node:timers/promises';

const EVENTS_SAVED_MS = 1000;
const NEWEST = `select event ->> 'ms' as ms, event ->> 'ok' as ok from events
  where event ->> 'type' = 'tool-end' and event ->> 'name' = ? order by id desc limit ?`;

/** The times of a tool's last calls, from the runs' own events. A failed call must not pass for a fast one. */
export async function lastCallTimes(home: string, tool: string, count: number): Promise<number[]> {
  await setTimeout(EVENTS_SAVED_MS);
  using db = new DatabaseSync(join(home, 'beavers.db'), { readOnly: true });
  const rows = db.prepare(NEWEST).all(tool, count);
  if (rows.length < count || rows.some(({ ok }) => !ok)) throw new Error(`${tool} failed.`);
  return rows.map(({ ms }) => Number(ms));
}
