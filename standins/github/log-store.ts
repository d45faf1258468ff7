import { randomUUID } from 'node:crypto';
import { Hono } from 'hono';
import { listen } from './listen.ts';
import type { Job } from './records.ts';

const LINK_LIFETIME_MS = 60_000;

type Log = NonNullable<Job['log']>;

/** The other origin that job logs redirect to. Its links are their own credential, and it refuses any other. */
export async function startLogStore() {
  const links = new Map<string, { log: Log; expiresAt: number }>();
  const routes = new Hono().get('/:link', (c) => {
    const link = links.get(c.req.param('link'));
    if (c.req.header('authorization') !== undefined) return c.text('Unexpected Authorization header', 401);
    if (!link || link.expiresAt < Date.now()) return c.text('The link has expired', 403);
    const chunks = ReadableStream.from(typeof link.log === 'string' ? [link.log] : link.log());
    return new Response(chunks.pipeThrough(new TextEncoderStream()), { headers: { 'content-type': 'text/plain' } });
  });
  const { url, close } = await listen(routes.fetch);
  return {
    close,
    linkTo(log: Log): string {
      const link = randomUUID();
      links.set(link, { log, expiresAt: Date.now() + LINK_LIFETIME_MS });
      return `${url}/${link}`;
    },
  };
}

export type LogStore = Awaited<ReturnType<typeof startLogStore>>;
