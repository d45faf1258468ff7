import type { Clock } from '../../ports/clock.ts';
import type { Effects } from '../../ports/effects.ts';
import type { Database } from './schema.ts';

export function sqlEffects(db: Database, clock: Clock): Effects {
  return {
    async once({ key, perform, lookUp }) {
      const earlier = await db.selectFrom('effects').select('result').where('key', '=', key).executeTakeFirst();
      if (earlier?.result) return { result: earlier.result, performed: false };
      if (!earlier) await db.insertInto('effects').values({ key, created_at: clock.now() }).execute();

      const found = earlier && (await lookUp());
      const result = found ?? (await perform());
      await db.updateTable('effects').set({ result }).where('key', '=', key).execute();
      return { result, performed: found === undefined };
    },

    async forget(key) {
      await db.deleteFrom('effects').where('key', '=', key).execute();
    },
  };
}
