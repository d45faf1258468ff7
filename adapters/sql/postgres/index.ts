import { Kysely, PostgresDialect } from 'kysely';
import type { Clock } from '../../../ports/clock.ts';
import type { Log } from '../../../ports/log.ts';
import type { Database } from '../schema.ts';
import { openPools } from './pools.ts';
import { postgresQueue } from './queue.ts';
import { postgresReplicas } from './replicas.ts';
import { migrate } from './schema.ts';
import { postgresShelf } from './shelf.ts';

export async function openPostgres(
  url: string,
  { clock, log, onLost }: { clock: Clock; log: Log; onLost(error: Error): void },
) {
  const { pool, fetcher } = openPools(url, log);
  try {
    const own = await pool.connect();
    await migrate(own).catch((error) => {
      own.release(true);
      throw error;
    });
    const replicas = await postgresReplicas(own, onLost);
    const db: Database = new Kysely({ dialect: new PostgresDialect({ pool }) });
    return {
      db,
      replicas,
      shelf: postgresShelf(pool, clock),
      openQueue: () => postgresQueue({ pool, fetcher }, replicas, clock, log),
    };
  } catch (error) {
    const { message, code } = error as NodeJS.ErrnoException;
    const fix = code ? ' Check the address, the password, and that the database exists and may create tables.' : '';
    throw new Error(
      `Cannot open the database at BEAVERS_DATABASE_URL: ${(message || String(code)).replace(/\.?$/, '.')}${fix}`,
    );
  }
}
