import { hash, randomBytes } from 'node:crypto';
import type { Clock } from '../../ports/clock.ts';
import type { Passes, PassKind } from '../../ports/dashboard.ts';
import type { Database } from './schema.ts';

export function sqlPasses(db: Database, clock: Clock): Passes {
  const hashOf = (kind: PassKind, secret: string) => hash('sha256', `${kind} ${secret}`);
  const remove = db.deleteFrom('dashboard_passes');
  const clearExpired = () => remove.where('expires_at', '<=', clock.now()).execute();

  return {
    async issue(kind, lifeMs) {
      await clearExpired();
      const secret = randomBytes(32).toString('base64url');
      const row = { hash: hashOf(kind, secret), kind, expires_at: clock.now() + lifeMs };
      await db.insertInto('dashboard_passes').values(row).execute();
      return secret;
    },

    async holds(kind, secret) {
      const pass = db.selectFrom('dashboard_passes').select('expires_at').where('hash', '=', hashOf(kind, secret));
      const found = await pass.executeTakeFirst();
      if (!found) return false;
      if (found.expires_at > clock.now()) return true;
      await clearExpired();
      return false;
    },

    async spend(kind, secret) {
      const pass = remove.where('hash', '=', hashOf(kind, secret)).where('expires_at', '>', clock.now());
      return (await pass.executeTakeFirst()).numDeletedRows > 0;
    },

    async endAll() {
      await clearExpired();
      return (await remove.returning('kind').execute()).filter(({ kind }) => kind === 'session').length;
    },
  };
}
