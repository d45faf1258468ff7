import type { Context } from 'hono';
import { bodyLimit } from 'hono/body-limit';

const MB = 1024 * 1024;
/** The rest of the body is still on its way, so the connection cannot be used again. */
export const UNREAD = { connection: 'close' };

export const atMost = (megabytes: number) =>
  bodyLimit({
    maxSize: megabytes * MB,
    onError: (context) => context.json({ error: `The body is over ${megabytes} MB. Send less.` }, 413, UNREAD),
  });

/** Empty when there is none. */
export const bearerOf = ({ req }: Context): string =>
  /^bearer +(\S+)$/i.exec(req.header('authorization') ?? '')?.[1] ?? '';

export const unauthorized = (context: Context, error: string) =>
  context.json({ error }, 401, { ...UNREAD, 'www-authenticate': 'Bearer' });
