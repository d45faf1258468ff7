import type { Clock } from '../../ports/clock.ts';
import type { SpendStore } from '../../ports/spend.ts';
import type { Database } from './schema.ts';

export function sqlSpend(db: Database, clock: Clock): SpendStore {
  return {
    async add(accounts, amount) {
      const updated_at = clock.now();
      const rows = await db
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
        .execute();
      return new Map(
        rows.map((row) => [row.account, { microdollars: Number(row.microdollars), tokens: Number(row.tokens) }]),
      );
    },
  };
}
