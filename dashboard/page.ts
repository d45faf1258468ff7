import type { Content } from './html.ts';
import type { Sources } from './parts.ts';
import type { People } from './people.ts';

export type Tab = 'Runs' | 'Approvals' | 'Memory' | 'Queue' | 'Audit' | 'Cost';

export interface Page {
  tab?: Tab;
  title: string;
  lead?: Content;
  body: Content;
  /** The browser keeps it up to date. */
  live?: boolean;
}

export interface Visit extends Sources {
  people: People;
  counts: Awaited<ReturnType<Sources['records']['countUnfinished']>>;
  /** The parameters of the path and the query that are not blank. */
  given: Record<string, string | undefined>;
}

/** An address that cannot be shown. The message says why, and what to do. */
export class Refusal extends Error {
  readonly status: 400 | 404;

  constructor(status: 400 | 404, message: string) {
    super(message);
    this.status = status;
  }
}

const LATEST_DATE = 8.64e15;

export function wholeNumber({ given }: Visit, name: string): number | undefined {
  const text = given[name];
  if (text === undefined) return undefined;
  if (/^\d+$/.test(text) && Number(text) <= LATEST_DATE) return Number(text);
  throw new Refusal(400, `"${name}" in this address must be a whole number. Remove it to start from the newest.`);
}

/** Where a page of records starts. */
export const startOf = (visit: Visit): number => wholeNumber(visit, 'before') ?? LATEST_DATE;
