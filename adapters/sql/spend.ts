import { SqliteAdapter, sql } from 'kysely';
import type { Clock } from '../../ports/clock.ts';
import type { SpendStore } from '../../ports/spend.ts';
import type { Database } from './schema.ts';

/** Waiting for the disk is nearly all that a check would cost. Such a write outlasts a crash, though not a power cut. */
function withoutSync<T>(db: Database, write: (db: Database) => Promise<T>): Promise<T> {
  if (!(db.getExecutor().adapter instanceof SqliteAdapter)) return write(db);
  return db.connection().execute(async (alone) => {
    await sql`pragma synchronous = normal`.execute(alone);
    return write(alone).finally(() => sql`pragma synchronous = full`.execute(alone));
  });
}

export function sqlSpend(db: Database, clock: Clock): SpendStore {
  return {
    async add(accounts, amount) {
      const updated_at = clock.now();
      const rows = await withoutSync(db, (connection) =>
        connection
          .insertInto('spend')
          // In one order for everyone, so that two replicas cannot deadlock.
          .values(accounts.toSorted().map((account) => ({ account, ...amount, updated_at })))
          .onConflict((conflict) =>
            conflict.column('account').doUpdateSet((sum) => ({
              microdollars: sum('spend.microdollars', '+', sum.ref('excluded.microdollars')),
              tokens: sum('spend.tokens', '+', sum.ref('excluded.tokens')),
              updated_at,
            })),
          )
          .returning(['account', 'microdollars', 'tokens'])
          .execute(),
      );
      return new Map(
        rows.map((row) => [row.account, { microdollars: Number(row.microdollars), tokens: Number(row.tokens) }]),
      );
    },
  };
}
