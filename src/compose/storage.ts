import { join } from 'node:path';
import type { Config } from '../config.ts';
import { clock, type Home } from './home.ts';

export type Storage = Awaited<ReturnType<typeof composeStorage>>;

const opened = new WeakMap<Config, ReturnType<typeof openShared>>();

async function openShared(url: string, { log }: Home) {
  const onLost = (error: Error) => {
    // Others take over its work from this moment, so it must not go on.
    log.warn('The connection to PostgreSQL broke, so this replica ends. Start it again', error);
    process.exit(1);
  };
  return (await import('../../adapters/sql/postgres/index.ts')).openPostgres(url, { clock, log, onLost });
}

/** What replicas share, or undefined when there is only SQLite. A process has one, since its claims are its own. */
export function composeShared(config: Config, home: Home) {
  const url = config.databaseUrl();
  if (url && !opened.has(config)) opened.set(config, openShared(url, home));
  return opened.get(config);
}

export async function composeStorage(config: Config, home: Home, origin: 'slack' | 'terminal') {
  const [sql, shared] = await Promise.all([import('../../adapters/sql/index.ts'), composeShared(config, home)]);
  const db = shared?.db ?? sql.openSqlite(join(config.home, 'beavers.db'));
  // A terminal's requests end with it, and must never be picked up by a server that shares the home.
  const queue =
    origin === 'terminal'
      ? sql.sqlQueue(sql.openSqlite(':memory:'), clock, home.log)
      : ((await shared?.openQueue()) ?? sql.sqlQueue(db, clock, home.log));
  return {
    ...{ origin, db, clock, queue },
    replicas: shared?.replicas ?? sql.ALONE,
    ledger: sql.sqlLedger(db),
    runs: sql.sqlRunStore(db),
    effects: sql.sqlEffects(db, clock),
    pullRequestLog: sql.sqlPullRequestLog(db),
  };
}
