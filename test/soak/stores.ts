import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { ask } from '../support/postgres-server.ts';

/** What differs between the two databases. `jobs` is a table, and `queue` its column. */
export interface Store {
  jobs: string;
  queue: string;
  query(sql: string): Promise<Record<string, unknown>[]>;
  /** Every row, as text. */
  contents(): Promise<string[]>;
  /** Before the disk is filled. */
  giveUpRoom?(): void;
  /** Moves the waits that the database times by its own clock. */
  advance?(minutes: number): void;
  dropConnections?(): Promise<unknown>;
}

async function rowsOf(query: Store['query'], tables: string): Promise<string[]> {
  const rows = [];
  for (const { name } of await query(tables)) rows.push(...(await query(`select * from ${name}`)));
  return rows.flatMap(Object.values).map((value) => (Buffer.isBuffer(value) ? String(value) : JSON.stringify(value)));
}

export function sqliteStore(home: string): Store {
  async function query(sql: string) {
    using db = new DatabaseSync(join(home, 'beavers.db'), { timeout: 5000 });
    return db.prepare(sql).all();
  }
  return {
    ...{ jobs: 'jobs', queue: 'queue', query },
    contents: () => rowsOf(query, "select name from sqlite_schema where type = 'table'"),
    // Otherwise it would go on for a while in the room that its journal already has. It fails if the disk is full already.
    giveUpRoom: () => void query('pragma wal_checkpoint(truncate)').catch(() => {}),
  };
}

export function postgresStore(url: string): Store {
  const query = (sql: string) => ask(`${url}&application_name=soak`, sql);
  const jobs = 'beavers_queue.job';
  return {
    ...{ jobs, queue: 'name', query },
    contents: () =>
      rowsOf(
        query,
        "select schemaname || '.' || tablename as name from pg_tables where schemaname in ('public', 'beavers_queue')",
      ),
    advance: (minutes) =>
      void query(`update ${jobs} set start_after = start_after - interval '${minutes} minutes'
        where id in (select id from ${jobs} where start_after > now() for update skip locked)`),
    dropConnections: () =>
      query(`select pg_terminate_backend(pid) from pg_stat_activity
        where datname = current_database() and application_name != 'soak' and backend_type = 'client backend'`),
  };
}
