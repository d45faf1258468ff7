import { sql } from 'kysely';
import type { Run, RunStore } from '../../ports/run.ts';
import type { Database } from './schema.ts';

export function sqlRunStore(db: Database): RunStore {
  const runs = db.selectFrom('runs').select(['id', 'trigger', 'state', 'version', 'created_at']);
  const toRun = (row: Awaited<ReturnType<typeof runs.executeTakeFirstOrThrow>>): Run => ({
    id: row.id,
    trigger: JSON.parse(row.trigger),
    state: JSON.parse(row.state),
    version: row.version,
    createdAt: row.created_at,
  });

  return {
    async create(run) {
      const { origin, key } = run.trigger;
      const inserted = await db
        .insertInto('runs')
        .values({
          id: run.id,
          origin,
          dedupe_key: key,
          trigger: JSON.stringify(run.trigger),
          state_name: run.state.is,
          state: JSON.stringify(run.state),
          version: run.version,
          created_at: run.createdAt,
        })
        .onConflict((conflict) => conflict.columns(['origin', 'dedupe_key']).doNothing())
        .executeTakeFirst();
      if (inserted.numInsertedOrUpdatedRows) return run;
      return toRun(await runs.where('origin', '=', origin).where('dedupe_key', '=', key).executeTakeFirstOrThrow());
    },

    async get(id) {
      const row = await runs.where('id', '=', id).executeTakeFirst();
      return row && toRun(row);
    },

    async move(run, state) {
      const version = run.version + 1;
      const { numUpdatedRows } = await db
        .updateTable('runs')
        .set({ state_name: state.is, state: JSON.stringify(state), version })
        .where('id', '=', run.id)
        .where('version', '=', run.version)
        .executeTakeFirst();
      return numUpdatedRows ? { ...run, state, version } : undefined;
    },

    async unfinished(origin) {
      // A literal, since a partial index is not used for a parameter.
      const open = runs.where('origin', '=', origin).where('state_name', '!=', sql.lit('done'));
      return (await open.orderBy('created_at').execute()).map(toRun);
    },

    async record(events) {
      const rows = events.map(({ runId, at, event }) => ({ run_id: runId, at, event: JSON.stringify(event) }));
      await db.insertInto('events').values(rows).execute();
    },
  };
}
