import { setImmediate } from 'node:timers/promises';
import { sql } from 'kysely';
import type { Entry, EntryKind, EntryQuery, Records } from '../../ports/dashboard.ts';
import { REALLY_CAME } from './run-store.ts';
import type { Database } from './schema.ts';
import { isEventOfType } from './tables/dashboard.ts';

// SQLite blocks the process while it reads, so a search takes short steps, and mentions are answered between them.
const LONGEST_STEP = 4000;
const MOST_STEPS = 12;

interface Source {
  /** The time of the row that is so many back. */
  timeOf(rowsBack: number, before: number): Promise<number | undefined>;
  between(from: number, before: number): Promise<Entry[]>;
}

/** A word that the stored JSON must hold. Only ASCII is stored as typed, and has a case in both databases. */
function sieveFor(text = ''): string | undefined {
  const [longest] = (text.toLowerCase().match(/[a-z0-9]+/g) ?? []).sort((a, b) => b.length - a.length);
  return longest && `%${longest}%`;
}

function requests(db: Database, { person, text }: EntryQuery): Source {
  const sieve = sieveFor(text);
  const all = db.selectFrom('runs').orderBy('created_at', 'desc');
  const rows = person ? all.where('actor', '=', person) : all;
  return {
    async timeOf(rowsBack, before) {
      const row = rows.select('created_at').where('created_at', '<', before).limit(1).offset(rowsBack);
      return (await row.executeTakeFirst())?.created_at;
    },
    async between(from, before) {
      const found = rows
        .select(['id', 'trigger', 'created_at'])
        .where(REALLY_CAME)
        .where('created_at', '>=', from)
        .where('created_at', '<', before)
        .$if(Boolean(sieve), (query) => query.where(sql<boolean>`lower("trigger") like ${sieve}`));
      return (await found.execute()).map(({ id, trigger, created_at }) => ({
        at: created_at,
        run: { id, trigger: JSON.parse(trigger) },
      }));
    },
  };
}

function events(db: Database, type: Exclude<EntryKind, 'request'>, { person = '', text }: EntryQuery): Source {
  const sieve = sieveFor(type === 'decision' ? person || text : text);
  const rows = db
    .selectFrom('events')
    .where(sql.raw<boolean>(isEventOfType(type)))
    .orderBy('at', 'desc');
  return {
    async timeOf(rowsBack, before) {
      return (await rows.select('at').where('at', '<', before).limit(1).offset(rowsBack).executeTakeFirst())?.at;
    },
    async between(from, before) {
      const found = rows
        .innerJoin('runs', 'runs.id', 'events.run_id')
        .select(['run_id', 'trigger', 'at', 'event'])
        .where('at', '>=', from)
        .where('at', '<', before)
        // As an expression, or SQLite would read all of this person's runs at every step.
        .$if(Boolean(person) && type !== 'decision', (query) => query.where(sql<boolean>`actor || '' = ${person}`))
        .$if(Boolean(sieve), (query) => query.where(sql<boolean>`lower(event) like ${sieve}`))
        .orderBy('events.id', 'desc');
      return (await found.execute())
        .map((row) => ({
          at: row.at,
          run: { id: row.run_id, trigger: JSON.parse(row.trigger) },
          event: JSON.parse(row.event),
        }))
        .filter(({ event }) => event.type === type && (type !== 'decision' || !person || event.by === person));
    },
  };
}

function mentions({ run, event }: Entry, text: string): boolean {
  const { type: _, ...fields } = event ?? { type: 'request', text: run.trigger.text };
  return Object.values(fields).some((value) => typeof value === 'string' && value.toLowerCase().includes(text));
}

export function sqlEntries(db: Database): Records['entries'] {
  return async (query) => {
    const { kinds, limit, text = '' } = query;
    // Requests come last, since of two things in one millisecond they were the first.
    const sources = kinds
      .toReversed()
      .map((kind) => (kind === 'request' ? requests(db, query) : events(db, kind, query)));
    const found: Entry[] = [];
    let { before } = query;
    for (let step = 0; step < MOST_STEPS && before > 0 && found.length <= limit; step++) {
      const rows = Math.min(limit * 4 ** step, LONGEST_STEP);
      const reaches = await Promise.all(sources.map((source) => source.timeOf(rows, before)));
      const from = Math.max(...reaches.map((at) => at ?? 0));
      const read = (await Promise.all(sources.map((source) => source.between(from, before)))).flat();
      found.push(...read.filter((entry) => !text || mentions(entry, text.toLowerCase())).sort((a, b) => b.at - a.at));
      before = from;
      await setImmediate();
    }
    // A page never ends inside a millisecond, so a time is enough to go on from.
    const end = found[limit - 1]?.at ?? 0;
    const entries = found.filter(({ at }) => at >= end);
    return { entries, older: entries.length < found.length ? end : before || undefined };
  };
}
