import { Hono, type HonoRequest } from 'hono';
import type { Changes } from './changes.ts';
import type { Method } from './method.ts';
import type { RateLimiter } from './rate-limits.ts';
import { Refusal } from './refusal.ts';

/** A form carries these as JSON text. */
const JSON_FIELDS = ['blocks', 'chunks', 'metadata'];

interface Answer {
  status: number;
  body: { ok: boolean; error?: string; [field: string]: unknown };
  retryAfter?: number;
}

export interface Call {
  method: string;
  /** As sent, without the token. A form's booleans and numbers are strings. */
  args: Record<string, unknown>;
  /** A `performance.now()` time. */
  at: number;
  /** Absent until the call has been carried out or refused. */
  response?: Answer;
}

/** A failure to answer with: `{status: 429, retryAfter: 1}`, `{status: 503}` or `{error: 'fatal_error'}`. */
interface Failure {
  status?: number;
  /** Seconds. */
  retryAfter?: number;
  error?: string;
}

/** A failure returned `before` means the call never takes effect; one returned `after` hides that it did. */
export type Interceptor = (call: Call & { phase: 'before' | 'after' }) => Awaitable<Failure> | Awaitable<void>;
type Awaitable<T> = T | undefined | Promise<T | undefined>;

interface WebApi {
  methods: Map<string, Method>;
  tokens: { bot: string; app: string };
  scopes: string[];
  limiter: RateLimiter | undefined;
  interceptors: Set<Interceptor>;
  calls: Call[];
  changes: Changes;
}

export function webApi(api: WebApi): Hono {
  return new Hono().all('/api/:method', async ({ req }) => {
    const { token: tokenArgument, ...args } = await readArguments(req);
    const token = req.header('authorization')?.replace(/^Bearer ?/, '') || tokenArgument;
    const call: Call = { method: req.param('method'), args, at: performance.now() };
    api.calls.push(call);
    api.changes.emit('change');

    call.response = await intercepted(api, call, 'before');
    if (!call.response) {
      call.response = answer(api, call, token);
      api.changes.emit('change');
      call.response = (await intercepted(api, call, 'after')) ?? call.response;
    }
    api.changes.emit('change');

    const { status, body, retryAfter } = call.response;
    const headers = new Headers();
    if (token === api.tokens.bot) headers.set('x-oauth-scopes', api.scopes.join(','));
    if (retryAfter !== undefined) headers.set('retry-after', String(retryAfter));
    return Response.json(body, { status, headers });
  });
}

function answer(api: WebApi, { method: name, args }: Call, token: unknown): Answer {
  const need = (scope: string) => {
    if (!api.scopes.includes(scope)) throw new Refusal('missing_scope', { needed: scope, provided: `${api.scopes}` });
  };
  try {
    const method = api.methods.get(name);
    if (!method) throw new Refusal('unknown_method');
    if (!token) throw new Refusal('not_authed');
    if (token !== api.tokens.bot && token !== api.tokens.app) throw new Refusal('invalid_auth');
    if (token !== api.tokens[method.token ?? 'bot']) throw new Refusal('not_allowed_token_type');
    const { limit } = method;
    const retryAfter = limit && api.limiter?.take(limit.perChannel ? `${name} ${args.channel}` : name, limit);
    if (retryAfter) return failed({ status: 429, retryAfter });
    return { status: 200, body: { ok: true, ...method.run(args, need) } };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return { status: 200, body: { ok: false, error: error.message, ...error.details } };
  }
}

async function intercepted(api: WebApi, call: Call, phase: 'before' | 'after'): Promise<Answer | undefined> {
  for (const interceptor of [...api.interceptors]) {
    const failure = await interceptor({ ...call, phase });
    if (failure) return failed(failure);
  }
  return undefined;
}

function failed({ status = 200, retryAfter, error }: Failure): Answer {
  if (status === 429) return { status, retryAfter: retryAfter ?? 1, body: { ok: false, error: 'ratelimited' } };
  return { status, retryAfter, body: { ok: false, error: error ?? 'internal_error' } };
}

async function readArguments(request: HonoRequest): Promise<Record<string, unknown>> {
  const isJson = request.header('content-type')?.startsWith('application/json');
  const body = isJson ? parseJson(await request.text()) : await request.parseBody();
  const args: Record<string, unknown> = { ...request.query(), ...(typeof body === 'object' && body) };
  for (const field of JSON_FIELDS) {
    if (typeof args[field] === 'string') args[field] = parseJson(args[field]);
  }
  return args;
}

/** Malformed JSON stays text, for the method to refuse. */
function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
