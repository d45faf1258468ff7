import { html as escaping } from 'hono/html';
import { sanitise } from '../src/secrets/sanitise.ts';

export type Html = ReturnType<typeof escaping>;
export type Content = Html | string | number | false | undefined | Content[];

function clean(value: Content): Content {
  if (Array.isArray(value)) return value.map(clean);
  return typeof value === 'string' ? sanitise(value) : value;
}

/** Every string put in is shown as text, without the characters that would hide or reorder it. */
export const html = (strings: TemplateStringsArray, ...values: Content[]): Html =>
  escaping(strings, ...values.map(clean));

export function address(path: string, query: Record<string, string | number | undefined> = {}): string {
  const given = Object.entries(query).flatMap(([name, value]) =>
    value ? [[name, String(value)] as [string, string]] : [],
  );
  return `/dashboard${path}${given.length > 0 ? `?${new URLSearchParams(given)}` : ''}`;
}

export const runAddress = (id: string): string => address(`/runs/${encodeURIComponent(id)}`);
