import { sql } from 'kysely';
import type { History, Pruning } from '../../ports/history.ts';
import { pruneApi } from './api.ts';
import type { Database } from './schema.ts';

const BATCH = 50;
const RUN_IDS = /[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}/g;
/** The keys that `runs.latest` reads: a prefix, and then a count or a time. Only the newest decide what comes next. */
const SERIES = /^(check-in:|[\w-]+:[0-9a-f]{32}:)(?:\d{6}|\d{4}-\d\d-\d\dT[\d:.]+Z)$/;
const NEWEST_KEPT = 10;

/** A run made from another, such as kept work or an offer, has that one's id at the start of its own. */
const idsIn = (text: string): string[] => text.match(RUN_IDS) ?? [];
const isMadeFromAnother = (id: string) => idsIn(id).some((own) => own !== id);

/** Pages through rows by a cursor, resting after each page. */
async function* batches<Row>({ rest }: Pruning, after: (last: Row | undefined) => Promise<Row[]>) {
  for (let rows = await after(undefined); rows.length > 0; rows = await after(rows.at(-1))) {
    yield rows;
    await rest();
  }
}

export function sqlHistory(db: Database): History {
  const runs = db.selectFrom('runs').limit(BATCH);

  /** Every run that an unfinished one is, comes from or names. */
  async function neededRuns({ rest }: Pruning): Promise<Set<string>> {
    const needed = new Set<string>();
    const unfinished = await db.selectFrom('runs').select('id').where(sql<boolean>`state_name != 'done'`).execute();
    for (let start = 0; start < unfinished.length; start += BATCH) {
      const ids = unfinished.slice(start, start + BATCH).map(({ id }) => id);
      for (const row of await runs.select(['id', 'dedupe_key', 'state']).where('id', 'in', ids).execute())
        for (const id of idsIn(Object.values(row).join(' '))) needed.add(id);
      await rest();
    }
    return needed;
  }

  async function prunePublications(pruning: Pruning): Promise<void> {
    const unwatched = db.selectFrom('publications').select(['id', 'publication']).where('watched', '=', 0);
    const after = (last?: { id: number; publication: string }) =>
      unwatched
        .where('id', '>', last?.id ?? 0)
        .orderBy('id')
        .limit(BATCH)
        .execute();
    for await (const rows of batches(pruning, after)) {
      for (const row of rows) {
        const publication = JSON.parse(row.publication);
        if (publication.at < pruning.before && (await pruning.isOver(publication)))
          await db.deleteFrom('publications').where('id', '=', row.id).execute();
      }
    }
  }

  /** An event's key is all that keeps it from being handled again, however late it comes back. */
  async function guardsAgainstRepeat({ id, origin, dedupe_key: key }: Record<'id' | 'origin' | 'dedupe_key', string>) {
    if (origin !== 'event' || isMadeFromAnother(id)) return false;
    const prefix = SERIES.exec(key)?.[1];
    if (!prefix) return true;
    const newer = await runs
      .select('dedupe_key')
      .where('origin', '=', 'event')
      .where('dedupe_key', '>', key)
      .orderBy('dedupe_key')
      .limit(NEWEST_KEPT)
      .execute();
    return newer.filter(({ dedupe_key }) => dedupe_key.startsWith(prefix)).length < NEWEST_KEPT;
  }

  async function forgetWords(row: { id: string; trigger: string }): Promise<void> {
    const trigger = JSON.stringify({ ...JSON.parse(row.trigger), text: '' });
    if (trigger !== row.trigger) await db.updateTable('runs').set({ trigger }).where('id', '=', row.id).execute();
  }

  async function pruneRuns(pruning: Pruning, needed: Set<string>): Promise<number> {
    const old = runs
      .select(['id', 'origin', 'dedupe_key', 'trigger', 'thread', 'created_at', 'state_name'])
      .where('created_at', '<', pruning.before)
      .orderBy('created_at')
      .orderBy('id');
    const after = (last?: Awaited<ReturnType<typeof old.execute>>[number]) =>
      (last
        ? old
            .where('created_at', '>=', last.created_at)
            .where(({ or, eb }) => or([eb('created_at', '>', last.created_at), eb('id', '>', last.id)]))
        : old
      ).execute();

    let removed = 0;
    for await (const rows of batches(pruning, after)) {
      const [ids, threads] = [rows.map(({ id }) => id), rows.map(({ thread }) => thread)];
      const lately = db.selectFrom('events').select('run_id as name').where('at', '>=', pruning.before);
      // A reply is taken as a follow-up to a pull request only from someone who has a run in its thread.
      const published = db.selectFrom('publications').select('thread as name').where('thread', 'in', threads);
      const inUse = new Set(
        (await lately.where('run_id', 'in', ids).union(published).execute()).map(({ name }) => name),
      );
      const spent = rows.filter(
        ({ id, thread, state_name }) =>
          state_name === 'done' && !inUse.has(id) && !inUse.has(thread) && !idsIn(id).some((it) => needed.has(it)),
      );
      if (spent.length === 0) continue;

      const gone: string[] = [];
      for (const row of spent) {
        if (await guardsAgainstRepeat(row)) await forgetWords(row);
        else gone.push(row.id);
      }
      // Events first, so that an interruption leaves none without its run.
      const spentIds = spent.map(({ id }) => id);
      await db.deleteFrom('events').where('run_id', 'in', spentIds).execute();
      if (gone.length > 0) await db.deleteFrom('runs').where('id', 'in', gone).execute();
      removed += gone.length;
    }
    return removed;
  }

  /** One that names no run stays: it may be the place of an Undo card, which can be pressed at any time. */
  async function pruneEffects(pruning: Pruning, needed: Set<string>): Promise<void> {
    const all = db.selectFrom('effects').select(['key', 'created_at']).orderBy('key').limit(BATCH);
    const after = (last?: { key: string; created_at: number }) => all.where('key', '>', last?.key ?? '').execute();
    const isSpent = (ids: string[]) => ids.length > 0 && !ids.some((id) => needed.has(id));
    for await (const rows of batches(pruning, after)) {
      const keys = rows.flatMap(({ key, created_at }) =>
        created_at < pruning.before && isSpent(idsIn(key)) ? key : [],
      );
      if (keys.length > 0) await db.deleteFrom('effects').where('key', 'in', keys).execute();
    }
  }

  /** The totals of past days and of finished runs, which no cap reads again. */
  async function pruneSpend(pruning: Pruning, needed: Set<string>): Promise<void> {
    const all = db.selectFrom('spend').select(['account', 'updated_at']).orderBy('account').limit(BATCH);
    const after = (last?: { account: string; updated_at: number }) =>
      all.where('account', '>', last?.account ?? '').execute();
    for await (const rows of batches(pruning, after)) {
      const accounts = rows
        .filter(
          ({ account, updated_at }) => updated_at < pruning.before && !idsIn(account).some((id) => needed.has(id)),
        )
        .map(({ account }) => account);
      if (accounts.length > 0) await db.deleteFrom('spend').where('account', 'in', accounts).execute();
    }
  }

  return {
    hasRunsBefore: async (time) => Boolean(await runs.select('id').where('created_at', '<', time).executeTakeFirst()),

    async prune(pruning) {
      await prunePublications(pruning);
      const needed = await neededRuns(pruning);
      const removed = await pruneRuns(pruning, needed);
      await pruneEffects(pruning, needed);
      await pruneSpend(pruning, needed);
      await pruneApi(db, pruning.before);
      return removed;
    },
  };
}
