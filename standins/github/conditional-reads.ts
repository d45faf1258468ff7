import { etag } from 'hono/etag';
import { namedRepository, type Routes } from './access.ts';

/** Gives a repository's replies an ETag, a 304 when it matches, and a date by the repository's clock. */
export function conditionalReads(routes: Routes): void {
  const tagged = etag({ weak: true });
  routes.get('/repos/:owner/:repo/*', async (c, next) => {
    const aheadMs = namedRepository(c)?.clockAheadMs ?? 0;
    await tagged(c, next);
    c.header('date', new Date(Date.now() + aheadMs).toUTCString());
  });
}
