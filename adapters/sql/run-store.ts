import { randomUUID } from 'node:crypto';
import { sql } from 'kysely';
import type { Run, RunStore } from '../../ports/run.ts';
import type { Trigger } from '../../ports/trigger.ts';
import type { Database } from './schema.ts';

// A literal, since a partial index is not used for a parameter.
const UNFINISHED = sql<boolean>`state_name != 'done'`;
export const threadOf = ({ destination, lane }: Trigger) => `${destination.channel} ${destination.thread ?? lane}`;

// Of a deleted message, only its key is known.
const NOBODY = {
  actor: '',
  text: '',
  messageId: '',
  lane: '',
  automated: true,
  rich: false,
  authority: 'read',
  destination: { channel: '' },
  audience: { place: '', external: true, direct: false },
} as const;
/** Leaves out the keys that `forestall` took. */
export const REALLY_CAME = sql<boolean>`lane != ''`;

export function sqlRunStore(db: Database): RunStore {
  const runs = db.selectFrom('runs').select(['id', 'trigger', 'state', 'version', 'created_at', 'admitted']);
  const admitted = db.selectFrom('runs').where('admitted', '=', 1);
  const served = admitted.where('refused', '=', 0);
  const count = db.fn.countAll<number>().as('count');
  const toRun = (row: Awaited<ReturnType<typeof runs.executeTakeFirstOrThrow>>): Run => ({
    id: row.id,
    trigger: JSON.parse(row.trigger),
    state: JSON.parse(row.state),
    version: row.version,
    createdAt: row.created_at,
    admitted: row.admitted === 1,
  });

  const oldestFirst = (rows: Parameters<typeof toRun>[0][]) =>
    rows.map(toRun).sort((a, b) => a.createdAt - b.createdAt);

  async function create(run: Run): Promise<boolean> {
    const { origin, key, actor, lane } = run.trigger;
    const inserted = await db
      .insertInto('runs')
      .values({
        id: run.id,
        origin,
        dedupe_key: key,
        trigger: JSON.stringify(run.trigger),
        actor,
        lane,
        thread: threadOf(run.trigger),
        admitted: Number(run.admitted),
        state_name: run.state.is,
        state: JSON.stringify(run.state),
        version: run.version,
        created_at: run.createdAt,
      })
      .onConflict((conflict) => conflict.columns(['origin', 'dedupe_key']).doNothing())
      .executeTakeFirst();
    return Boolean(inserted.numInsertedOrUpdatedRows);
  }

  return {
    create,

    async forestall({ origin, key }, at) {
      const trigger = { ...NOBODY, origin, key, sentAt: at };
      await create({ id: randomUUID(), trigger, state: { is: 'done' }, version: 0, createdAt: at, admitted: false });
    },

    async find({ origin, key }) {
      const row = await runs.where('origin', '=', origin).where('dedupe_key', '=', key).executeTakeFirst();
      return row && toRun(row);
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
      return oldestFirst(await runs.where('origin', '=', origin).where(UNFINISHED).execute());
    },

    async unfinishedBeside(trigger) {
      const open = runs.where(UNFINISHED);
      return oldestFirst(
        await open
          .where('thread', '=', threadOf(trigger))
          .union(open.where('lane', '=', trigger.lane))
          .execute(),
      );
    },

    async inStates(names, { lane, limit } = {}) {
      let found = runs
        .where(UNFINISHED)
        .where('origin', 'in', ['slack', 'api', 'event'])
        .where('state_name', 'in', names)
        .orderBy('created_at');
      if (lane !== undefined) found = found.where('lane', '=', lane);
      if (limit !== undefined) found = found.limit(limit);
      return (await found.execute()).map(toRun);
    },

    async countIn(name) {
      const events = db.selectFrom('runs').where(UNFINISHED).where('origin', '=', 'event');
      return (await events.where('state_name', '=', name).select(count).executeTakeFirstOrThrow()).count;
    },

    async latest(prefix, limit) {
      const found = runs
        .where('origin', '=', 'event')
        .where('dedupe_key', '>=', prefix)
        .where('dedupe_key', '<', `${prefix}\u{10ffff}`);
      return (await found.orderBy('dedupe_key', 'desc').limit(limit).execute()).map(toRun);
    },

    async markRefused(id) {
      await db.updateTable('runs').set({ refused: 1 }).where('id', '=', id).execute();
    },

    async hasAsked(trigger) {
      const here = served.select('trigger').where('thread', '=', threadOf(trigger));
      const requests: Trigger[] = (await here.execute()).map((row) => JSON.parse(row.trigger));
      return requests.some(({ actor, sentAt }) => actor === trigger.actor && sentAt < trigger.sentAt);
    },

    async countAdmitted(actor, since) {
      return (
        await admitted
          .select(count)
          .where('actor', '=', actor)
          .where('created_at', '>', since)
          .executeTakeFirstOrThrow()
      ).count;
    },

    async countUnanswered(origin) {
      const waiting = db
        .selectFrom('runs')
        .where(UNFINISHED)
        .where('origin', '=', origin)
        .where('state_name', 'in', ['accepted', 'answering', 'steering']);
      return (await waiting.select(count).executeTakeFirstOrThrow()).count;
    },

    async recent(origin, since, limit) {
      const newest = served
        .select(['origin', 'trigger'])
        .where('created_at', '>', since)
        .orderBy('created_at', 'desc')
        .limit(limit);
      return (await newest.execute()).flatMap((row) => (row.origin === origin ? [JSON.parse(row.trigger)] : []));
    },

    async record(events) {
      const rows = events.map(({ runId, at, event }) => ({ run_id: runId, at, event: JSON.stringify(event) }));
      await db.insertInto('events').values(rows).execute();
    },
  };
}
