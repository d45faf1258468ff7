import type { Octokit } from '@octokit/core';
import pLimit from 'p-limit';
import { z } from 'zod';
import type { Listing } from '../../ports/forge-reader.ts';
import type { Credentials } from './credentials.ts';
import { refusedWith } from './failure.ts';
import type { GitHubSettings } from './settings.ts';
import { type Call, createOctokit, persistently, send } from './transport.ts';

/** Well under the 100 at which GitHub starts refusing. */
const CONCURRENT_REQUESTS = 24;

export interface Read {
  /** The `owner` or `owner/name` whose token to use. */
  target: string;
  path: string;
  query?: Record<string, string | number | undefined>;
  /** What is asked for, in words that fit into an error message. */
  subject: string;
  signal?: AbortSignal;
}

export interface Page<Item> {
  items: Item[];
  etag: string | undefined;
  /** The query for the page after it. */
  next: Read['query'];
}

export interface GetClient {
  one<Data>(read: Read, reply: z.ZodType<Data>): Promise<Data>;
  /** Follows pages, of 100 unless the query says otherwise, until they end or `limit` items are in. */
  list<Item>(read: Read, page: z.ZodType<Item[]>, limit: number): Promise<Listing<Item>>;
  /** Gives `known` back if the page is unchanged, which spends no rate limit. `date` is by GitHub's clock. */
  page<Item>(read: Read, page: z.ZodType<Item[]>, known?: Page<Item>): Promise<{ page: Page<Item>; date: number }>;
  /** Follows a redirect, and fetch drops the credential when that leads to another origin. */
  download(read: Read): Promise<ReadableStream<Uint8Array>>;
}

export function getOnlyOctokit(settings: GitHubSettings): Octokit {
  const octokit = createOctokit(settings);
  octokit.hook.before('request', ({ method }) => {
    if (method !== 'GET') throw new Error(`This GitHub client only reads, so it does not send ${method}.`);
  });
  return octokit;
}

export function createGetClient(settings: GitHubSettings, credentials: Credentials): GetClient {
  const octokit = getOnlyOctokit(settings);
  const slot = pLimit(CONCURRENT_REQUESTS);

  async function get<Data>(
    { target, path, query = {}, ...read }: Read,
    how: Pick<Call<Data>, 'reply' | 'download' | 'etag'>,
  ) {
    const given = Object.entries(query).filter(([, value]) => value !== undefined);
    const search = given.map(([name, value]) => `${name}=${encodeURIComponent(String(value))}`).join('&');
    const call = { ...read, ...how, method: 'GET', path: search ? `${path}?${search}` : path } as const;
    const getWith = (token: string) =>
      persistently(() => slot(() => send(octokit, settings, { ...call, token })), read.signal);

    const token = await credentials.token(target);
    try {
      return await getWith(token);
    } catch (error) {
      if (!refusedWith(error, 401) || !credentials.discard(token)) throw error;
      return getWith(await credentials.token(target));
    }
  }

  return {
    one: async (read, reply) => (await get(read, { reply })).data,

    async list<Item>(read: Read, reply: z.ZodType<Item[]>, limit: number) {
      const items: Item[] = [];
      let query: Read['query'] = { per_page: 100, ...read.query };
      while (query && items.length < limit) {
        const page: Read = { ...read, query };
        const { data, headers } = await get(page, { reply });
        items.push(...data);
        query = data.length > 0 ? nextQuery(headers.link) : undefined;
      }
      return { items: items.slice(0, limit), more: query !== undefined || items.length > limit };
    },

    async page(read, reply, known) {
      const { data, headers } = await get(read, { reply: known ? reply.optional() : reply, etag: known?.etag });
      const page = known && !data ? known : { items: data ?? [], etag: headers.etag, next: nextQuery(headers.link) };
      return { page, date: Date.parse(headers.date ?? '') || Date.now() };
    },

    download: async (read) =>
      (await get(read, { reply: z.instanceof(ReadableStream<Uint8Array>), download: true })).data,
  };
}

/** Only the query is taken from the link, so a reply cannot send the token to another address. */
function nextQuery(link: string | undefined): Read['query'] {
  const query = link?.match(/<[^>?]*\?([^>]*)>;\s*rel="next"/)?.[1];
  return query ? Object.fromEntries(new URLSearchParams(query)) : undefined;
}
