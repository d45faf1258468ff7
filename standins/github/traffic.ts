import type { MiddlewareHandler } from 'hono';
import type { Env } from './access.ts';
import { refusal } from './replies.ts';

export interface SeenRequest {
  method: string;
  /** Without the query. */
  path: string;
  query: Record<string, string | undefined>;
  /** Whether the token that came with it could write anything. An App's JWT is no token. */
  canWrite: boolean;
  /** Undefined until there is a reply. */
  status: number | undefined;
}

/** Sees a request `before` and `after` it takes effect. It may wait, and a Response that it returns is the reply. */
export type Interceptor = (request: Readonly<SeenRequest> & { phase: 'before' | 'after' }) => unknown;

export interface RateLimit {
  kind: 'primary' | 'secondary';
  /** The wait that the reply asks for. */
  seconds: number;
  /** How many API requests get this reply. One unless given. */
  requests?: number;
}

/** Records requests, and lets a test stand between them and their replies. */
export class Traffic {
  readonly requests: SeenRequest[] = [];
  readonly #interceptors = new Set<Interceptor>();

  /** Returns the function that removes the interceptor. */
  intercept(interceptor: Interceptor): () => void {
    this.#interceptors.add(interceptor);
    return () => void this.#interceptors.delete(interceptor);
  }

  rateLimit({ kind, seconds, requests = 1 }: RateLimit): void {
    let left = requests;
    this.intercept(({ phase, path }) => {
      if (phase === 'after' || path.includes('.git/') || left-- <= 0) return undefined;
      const reset = String(Math.floor(Date.now() / 1000) + seconds);
      const [message, headers] =
        kind === 'primary'
          ? ['API rate limit exceeded', { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': reset }]
          : ['You have exceeded a secondary rate limit', { 'retry-after': String(seconds) }];
      return refusal(403, message, { headers }).getResponse();
    });
  }

  readonly middleware: MiddlewareHandler<Env> = async (c, next) => {
    const canWrite = Object.values(c.var.credential?.permissions ?? {}).includes('write');
    const { method, path } = c.req;
    const request: SeenRequest = { method, path, query: c.req.query(), canWrite, status: undefined };
    this.requests.push(request);

    let replacement = await this.#ask(request, 'before');
    if (!replacement) {
      await next();
      request.status = c.res.status;
      replacement = await this.#ask(request, 'after');
    }
    if (!replacement) return;
    request.status = replacement.status;
    // Hono would otherwise copy the first reply's headers into the second.
    c.res = undefined;
    c.res = replacement;
  };

  async #ask(request: SeenRequest, phase: 'before' | 'after'): Promise<Response | undefined> {
    for (const interceptor of this.#interceptors) {
      const reply = await interceptor({ ...request, phase });
      if (reply instanceof Response) return reply;
    }
    return undefined;
  }
}
