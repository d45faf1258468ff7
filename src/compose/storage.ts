import { join } from 'node:path';
import type { Config } from '../config.ts';

import { clock, type Home } from './home.ts';

export type Storage = Awaited<ReturnType<typeof composeStorage>>;

export async function composeStorage(config: Config, { log }: Home, origin: 'slack' | 'terminal') {
  const { ALONE, openSqlite, sqlEffects, sqlLedger, sqlPullRequestLog, sqlQueue, sqlRunStore } = await import(
    '../../adapters/sql/index.ts'
  );
  const db = openSqlite(join(config.home, 'beavers.db'));
  // A terminal's requests end with it, and must never be picked up by a server that shares the home.
  const queue = sqlQueue(origin === 'terminal' ? openSqlite(':memory:') : db, clock, log);
  return {
    origin,
    db,
    replicas: ALONE,
    clock,
    ledger: sqlLedger(db),
    queue,
    runs: sqlRunStore(db),
    effects: sqlEffects(db, clock),
    pullRequestLog: sqlPullRequestLog(db),
  };
}
