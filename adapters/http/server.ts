import { once } from 'node:events';
import { createServer } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { type Context, Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import type { Doors } from '../../ports/http.ts';
import type { Log } from '../../ports/log.ts';

const MB = 1024 * 1024;
// The rest of the body is still on its way, so the connection cannot be used again.
const UNREAD = { connection: 'close' };

const atMost = (megabytes: number) =>
  bodyLimit({
    maxSize: megabytes * MB,
    onError: (context) => context.json({ error: `The body is over ${megabytes} MB. Send less.` }, 413, UNREAD),
  });

function routes(doors: Doors, log: Log): Hono {
  const app = new Hono();
  const send = (context: Context, { status, body }: Awaited<ReturnType<Doors['hook']>>) => context.json(body, status);

  // It needs no login, so it says nothing about what anyone asked.
  app.get('/healthz', async (context) => {
    const { ok, body } = await doors.health();
    return context.json(body, ok ? 200 : 503);
  });

  app.all('/dashboard/*', atMost(1), (context) => doors.dashboard(context.req.raw));

  // GitHub sends nothing larger.
  app.post('/webhooks/github', atMost(25), async (context) => {
    const body = new Uint8Array(await context.req.arrayBuffer());
    return send(context, await doors.webhook({ header: (name) => context.req.header(name), body }));
  });

  app.post(
    '/hooks/:name',
    (context, next) => {
      const token = /^bearer +(\S+)$/i.exec(context.req.header('authorization') ?? '')?.[1] ?? '';
      if (doors.admitsHook(context.req.param('name'), token)) return next();
      const error = "Send this source's token as Authorization: Bearer. It is named by token_env under [sources.NAME].";
      return Promise.resolve(context.json({ error }, 401, { ...UNREAD, 'www-authenticate': 'Bearer' }));
    },
    atMost(1),
    async (context) => {
      const { req } = context;
      const urgent = ['', '1', 'true'].includes(req.query('urgent') ?? 'no');
      return send(
        context,
        await doors.hook(req.param('name'), { body: await req.text(), type: req.header('content-type') ?? '', urgent }),
      );
    },
  );

  return app.onError((error, context) => {
    log.warn('An HTTP request failed', error);
    return context.json({ error: "This was not stored. Send it again; Beavers' log has the cause." }, 500);
  });
}

export async function serveHttp({ host, port }: { host: string; port: number }, doors: Doors, log: Log) {
  const server = createServer(getRequestListener(routes(doors, log).fetch, { overrideGlobalObjects: false })).listen(
    port,
    host,
  );
  await once(server, 'listening').catch(({ code }: NodeJS.ErrnoException) => {
    const fix = ['EADDRINUSE', 'EACCES'].includes(code ?? '')
      ? 'Set PORT to a free one'
      : "Set BEAVERS_HOST to one of this machine's addresses";
    throw new Error(`Cannot listen on port ${port} of ${host} (${code}). ${fix}.`);
  });
  return {
    url: `http://${isIPv6(host) ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`,
    close: () => server.close().closeAllConnections(),
  };
}
