import type { HttpBindings } from '@hono/node-server';
import type { Context } from 'hono';
import { HTTPException } from 'hono/http-exception';
import type { ContentfulStatusCode } from 'hono/utils/http-status';

export type Env = { Bindings: HttpBindings };

export function refusal(code: ContentfulStatusCode, message: string, headers: Record<string, string> = {}) {
  return new HTTPException(code, { res: Response.json({ code, message }, { status: code, headers }) });
}

export function page(c: Context<Env>, items: object[], pageSize: number): Response {
  const start = Number(c.req.query('nextToken') ?? 0);
  const end = start + Math.min(Number(c.req.query('limit') ?? pageSize), pageSize);
  return c.json(items.slice(start, end), 200, end < items.length ? { 'x-next-token': String(end) } : {});
}
