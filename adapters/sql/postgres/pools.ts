import { hash } from 'node:crypto';
import pg from 'pg';
import type { Log } from '../../../ports/log.ts';

// Times and counts, all far below 2^53.
pg.types.setTypeParser(pg.types.builtins.INT8, Number);
pg.types.setTypeParser(pg.types.builtins.NUMERIC, Number);

const CONNECTIONS = { general: 8, fetching: 2 };

export type Pools = ReturnType<typeof openPools>;

export function openPools(connectionString: string, log: Log) {
  const open = (settings: pg.PoolConfig) =>
    new pg.Pool({ connectionString, connectionTimeoutMillis: 10_000, keepAlive: true, ...settings })
      .on('error', (error) => log.warn('A connection to PostgreSQL broke', error))
      // While one is lent out the pool does not listen, and its query reports the break.
      .on('connect', (client) => client.on('error', () => {}));

  // A queue is usually empty when it is analysed. The planner then joins by loops, which take the square of a backlog.
  const fetching = open({
    max: CONNECTIONS.fetching,
    onConnect: (client) => client.query('set enable_nestloop = off; set jit = off'),
  });
  return {
    pool: open({ max: CONNECTIONS.general }),
    /** For fetching jobs. It keeps each plan, which takes longer to make than to run. */
    fetcher: {
      executeSql: (text: string, values?: unknown[]) => fetching.query({ name: hash('sha1', text), text, values }),
    },
  };
}
