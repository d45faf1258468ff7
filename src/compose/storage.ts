import { join } from 'node:path';
import type { Trigger } from '../../ports/trigger.ts';
import type { Config } from '../config.ts';

import { clock, type Reading } from './reading.ts';

export type Storage = Awaited<ReturnType<typeof composeStorage>>;

export async function composeStorage(config: Config, { log }: Reading, origin: Trigger['origin']) {
  const { openSqlite, sqlEffects, sqlPullRequestLog, sqlQueue, sqlRunStore } = await import(
    '../../adapters/sql/index.ts'
  );
  const db = openSqlite(join(config.home, 'beavers.db'));
  // A terminal's requests end with it, and must never be picked up by a server that shares the home.
  const queue = sqlQueue(origin === 'terminal' ? openSqlite(':memory:') : db, clock, log);
  return {
    origin,
    queue,
    runs: sqlRunStore(db),
    effects: sqlEffects(db, clock),
    pullRequestLog: sqlPullRequestLog(db),
  };
}
