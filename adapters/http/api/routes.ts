import type { HttpBindings } from '@hono/node-server';
import { type Context, Hono, type MiddlewareHandler } from 'hono';
import type { Api, Caller, Refusal, Subject } from '../../../ports/api.ts';
import type { Log } from '../../../ports/log.ts';
import { atMost, bearerOf, UNREAD, unauthorized } from '../guards.ts';
import { eventStream } from './event-stream.ts';
import { lastEventOf, questionOf } from './input.ts';

type Env = { Bindings: HttpBindings; Variables: { caller: Caller } };

const MOST_OPEN = 16;
// A stream sends keep-alives, so only one that is not being read stays silent for this long.
const STALLED_MS = 60_000;
const STATUSES = {
  invalid: 400,
  revoked: 401,
  forbidden: 403,
  missing: 404,
  conflict: 409,
  'too long': 413,
  'too many': 429,
} as const satisfies Record<Refusal, number>;
const PATHS =
  'POST /chat/stream, GET /api/conversations/ID, GET /api/conversations/ID/events, POST /api/conversations/ID/stop or POST /mcp';

/** Counted in this process, since it is this process's sockets that run out. */
function boundOpen(): MiddlewareHandler<Env> {
  const open = new Map<string, number>();
  const count = (name: string, change: number) => open.set(name, (open.get(name) ?? 0) + change);
  return async (context, next) => {
    const { name } = context.var.caller;
    const { outgoing } = context.env;
    if ((open.get(name) ?? 0) >= MOST_OPEN) {
      const error = `This token has ${MOST_OPEN} streams and calls open. Close one, or wait for one to end.`;
      return context.json({ error }, 429, UNREAD);
    }
    // Its client may have left while the token was looked up.
    if (!outgoing.closed) {
      count(name, 1);
      outgoing.once('close', () => count(name, -1));
    }
    return next();
  };
}

export function apiRoutes(api: Api, log: Log) {
  const app = new Hono<Env>();
  const bounded = boundOpen();

  async function stream(context: Context<Env>, subject: Subject, after: number): Promise<Response> {
    const batches = await context.var.caller.follow(subject, after, context.req.raw.signal);
    return context.body(eventStream(batches, log), 200, {
      'content-type': 'text/event-stream; charset=utf-8',
      'transfer-encoding': 'chunked',
      'x-accel-buffering': 'no',
      'content-location': `/api/conversations/${subject.conversation}`,
    });
  }

  app.use(async (context, next) => {
    const caller = await api.signIn(bearerOf(context));
    if (!caller) return unauthorized(context, 'This token is unknown, revoked or expired. See: beavers token list');
    // A page that has rebound its name to this address has no token. Nor should any page be given one.
    if (context.req.header('origin') !== undefined)
      return context.json({ error: 'The API is not for web pages. Call it with no Origin header.' }, 403, UNREAD);
    context.set('caller', caller);
    context.header('cache-control', 'no-store');
    context.env.outgoing.setTimeout(STALLED_MS);
    return next();
  });

  app.post('/chat/stream', bounded, atMost(1), async (context) => {
    const after = lastEventOf(context.req);
    return stream(context, await context.var.caller.ask(await questionOf(context.req)), after);
  });

  app.get('/api/conversations/:id', async (context) =>
    context.json(await context.var.caller.snapshot(context.req.param('id'))),
  );

  app.get('/api/conversations/:id/events', bounded, (context) => {
    const { req } = context;
    return stream(context, { conversation: req.param('id'), request: req.query('request') }, lastEventOf(req));
  });

  app.post('/api/conversations/:id/stop', async (context) =>
    context.json({ stopping: await context.var.caller.stop(context.req.param('id')) }, 202),
  );

  app.all('/mcp', bounded, atMost(1), async (context) =>
    (await import('./mcp.ts')).serveMcp(context.req, context.var.caller, api.version),
  );

  return app
    .notFound((context) => context.json({ error: `There is no such path. Use ${PATHS}.` }, 404, UNREAD))
    .onError((error: Error & { refusal?: Refusal }, context) => {
      if (error.refusal) return context.json({ error: error.message }, STATUSES[error.refusal]);
      log.warn('An API request failed', error);
      return context.json({ error: "That failed. Send it again; Beavers' log has the cause." }, 500);
    });
}
