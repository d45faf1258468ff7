import type { RecordedEvent } from '../../ports/run-event.ts';
import type { Database } from './schema.ts';

/** Oldest first. Replicas store events in batches, so the order of the rows is not enough. */
export async function historyOf(db: Database, runId: string): Promise<RecordedEvent[]> {
  const events = db.selectFrom('events').select(['at', 'event']).where('run_id', '=', runId);
  const rows = await events.orderBy('at').orderBy('id').execute();
  return rows.map(({ at, event }) => ({ runId, at: Number(at), event: JSON.parse(event) }));
}
