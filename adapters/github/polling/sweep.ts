import type { LRUCache } from 'lru-cache';
import type { z } from 'zod';
import type { ForgeEvent } from '../../../ports/forge-events.ts';
import { type Events, eventsIn } from '../events.ts';
import type { GetClient, Page, Read } from '../get-client.ts';
import { readIn } from '../names.ts';

export const PAGE_SIZE = 100;
const MOST_PAGES = 10;
const LONGEST_CATCH_UP_MS = 3 * 24 * 3_600_000;

export interface Sighting {
  event: ForgeEvent;
  /** By GitHub's clock. */
  at: number;
  /** Stays the same from poll to poll. */
  identity: string;
}

export const sighted = (at: number, events: ForgeEvent[]): Sighting[] =>
  events.map((event) => ({ event, at, identity: event.key }));

export interface List<Item> {
  path: string;
  what: string;
  query?: Read['query'];
  page: z.ZodType<Item[]>;
  /** For a list that is newest first: paging ends once this time is before the sweep's start. */
  relevantUntil?: (item: Item) => number;
}

/** Where a sweep starts: at a time by GitHub's clock, or the first time by this host's. */
type Start = { from: number } | { since: number };

/** One poll's reading of one repository. An unchanged page comes from the cache, for the price of a 304. */
export class Sweep {
  readonly repo: string;
  readonly events: Events;
  readonly #client: GetClient;
  readonly #cache: LRUCache<string, Page<unknown>>;
  readonly #start: Start;
  #clock: { now: number; aheadMs: number } | undefined;

  constructor(client: GetClient, cache: LRUCache<string, Page<unknown>>, repo: string, start: Start) {
    this.repo = repo;
    this.events = eventsIn(repo);
    this.#client = client;
    this.#cache = cache;
    this.#start = start;
  }

  /** When GitHub first answered, by its own clock. */
  get now(): number {
    return this.#clock?.now ?? Date.now();
  }

  /** What happened before this is not news. Known once something has been read. */
  get from(): number {
    const start = 'from' in this.#start ? this.#start.from : this.#start.since + (this.#clock?.aheadMs ?? 0);
    return Math.max(start, this.now - LONGEST_CATCH_UP_MS);
  }

  async read<Item>(list: List<Item>, mostPages = MOST_PAGES): Promise<Item[]> {
    const items: Item[] = [];
    // No `since` in the query: an address that changed with each poll would never be answered with a 304.
    let query: Read['query'] = { per_page: PAGE_SIZE, ...list.query };
    for (let count = 0; query && count < mostPages; count++) {
      const page: Page<Item> = await this.#page({ ...readIn(this.repo, list.path, list.what), query }, list);
      items.push(...page.items);
      const last = page.items.at(-1);
      query = last !== undefined && (list.relevantUntil?.(last) ?? Infinity) >= this.from ? page.next : undefined;
    }
    return items;
  }

  async #page<Item>(read: Read, list: List<Item>): Promise<Page<Item>> {
    const address = `${read.path} ${JSON.stringify(read.query)}`;
    const asked = Date.now();
    const { page, date } = await this.#client.page(read, list.page, this.#cache.get(address) as Page<Item> | undefined);
    // The date is in whole seconds and took a while to come, so only what that cannot explain counts as skew.
    const aheadMs = Math.max(date - Date.now(), 0) + Math.min(date + 1000 - asked, 0);
    this.#clock ??= { now: date, aheadMs };
    // A list that grows at its end can gain a page after a full one, and a 304 would not say so.
    const mayGainPage = !list.relevantUntil && !page.next && page.items.length === PAGE_SIZE;
    if (mayGainPage) this.#cache.delete(address);
    else this.#cache.set(address, page);
    return page;
  }
}
