import type { Ledger } from '../../ports/ledger.ts';
import type { Database } from './schema.ts';

export function sqlLedger(db: Database): Ledger {
  return {
    async get(key) {
      const row = await db.selectFrom('ledger').select('value').where('key', '=', key).executeTakeFirst();
      return row && JSON.parse(row.value);
    },

    async set(key, given) {
      if (given === undefined) return void (await db.deleteFrom('ledger').where('key', '=', key).execute());
      const value = JSON.stringify(given);
      await db
        .insertInto('ledger')
        .values({ key, value })
        .onConflict((conflict) => conflict.column('key').doUpdateSet({ value }))
        .execute();
    },
  };
}
