import type { Context } from 'hono';
import { HTTPException } from 'hono/http-exception';
import type { ContentfulStatusCode } from 'hono/utils/http-status';

/** An error reply in GitHub's shape, to be thrown from anywhere in a route. */
export function refusal(
  status: ContentfulStatusCode,
  message: string,
  { errors, headers = {} }: { errors?: (object | string)[]; headers?: Record<string, string> } = {},
): HTTPException {
  const body = { message, errors, documentation_url: 'https://docs.github.com/rest', status: String(status) };
  return new HTTPException(status, { res: Response.json(body, { status, headers }) });
}

export const notFound = () => refusal(404, 'Not Found');

export const invalid = (error: { message: string } | { field: string; code: string }) =>
  refusal(422, 'Validation Failed', { errors: [{ code: 'custom', ...error }] });

export function found<Item>(item: Item | undefined): Item {
  if (item === undefined) throw notFound();
  return item;
}

/** The page that the request asks for. Sets the Link header. */
export function paged<Item>(c: Context, items: readonly Item[]): Item[] {
  const size = Math.min(Number(c.req.query('per_page')) || 30, 100);
  const page = Number(c.req.query('page')) || 1;
  const last = Math.ceil(items.length / size);
  const targets = { ...(page < last && { next: page + 1, last }), ...(page > 1 && { prev: page - 1, first: 1 }) };
  const links = Object.entries(targets).map(([rel, target]) => {
    const url = new URL(c.req.url);
    url.searchParams.set('page', String(target));
    return `<${url}>; rel="${rel}"`;
  });
  if (links.length > 0) c.header('link', links.join(', '));
  return items.slice((page - 1) * size, page * size);
}

export const originOf = (c: Context) => new URL(c.req.url).origin;
