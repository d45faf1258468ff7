import { once } from 'node:events';
import { createServer } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import { getRequestListener, type HttpBindings } from '@hono/node-server';
import { type Context, Hono } from 'hono';
import type { Doors } from '../../ports/http.ts';
import type { Log } from '../../ports/log.ts';
import type { apiRoutes } from './api/routes.ts';
import { atMost, bearerOf, unauthorized } from './guards.ts';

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
      if (doors.admitsHook(context.req.param('name'), bearerOf(context))) return next();
      const error = "Send this source's token as Authorization: Bearer. It is named by token_env under [sources.NAME].";
      return Promise.resolve(unauthorized(context, error));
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

  let api: Promise<ReturnType<typeof apiRoutes>> | undefined;
  app.all('*', async (context) => {
    if (!bearerOf(context))
      return unauthorized(context, 'Send a token as Authorization: Bearer. Make one with: beavers token create NAME');
    api ??= import('./api/routes.ts').then(async ({ apiRoutes }) => apiRoutes(await doors.api(), log));
    return (await api).fetch(context.req.raw, context.env as HttpBindings);
  });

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
