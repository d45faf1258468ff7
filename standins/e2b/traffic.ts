import type { MiddlewareHandler } from 'hono';
import type { Env } from './replies.ts';

export interface SeenRequest {
  method: string;
  /** Without the query. */
  path: string;
  /** Undefined until there is a reply. */
  status: number | undefined;
}

/**
 * Sees a request `before` and `after` it takes effect. It may wait, and a Response that it returns is the reply.
 * `Response.error()` drops the connection instead.
 */
export type Interceptor = (request: Readonly<SeenRequest> & { phase: 'before' | 'after' }) => unknown;

/** Records requests, and lets a test stand between them and their replies. */
export function watchTraffic(requests: SeenRequest[], interceptors: Set<Interceptor>): MiddlewareHandler<Env> {
  async function interference(request: SeenRequest, phase: 'before' | 'after'): Promise<Response | undefined> {
    for (const interceptor of interceptors) {
      const reply = await interceptor({ ...request, phase });
      if (reply instanceof Response) return reply;
    }
    return undefined;
  }

  return async (c, next) => {
    const request: SeenRequest = { method: c.req.method, path: c.req.path, status: undefined };
    requests.push(request);
    let reply = await interference(request, 'before');
    if (!reply) {
      await next();
      request.status = c.res.status;
      reply = await interference(request, 'after');
    }
    if (!reply) return;
    const isDropped = reply.type === 'error';
    if (isDropped) c.env.outgoing.destroy();
    request.status = reply.status;
    // Hono would otherwise copy the first reply's headers into the second.
    c.res = undefined;
    c.res = isDropped ? new Response() : reply;
  };
}
