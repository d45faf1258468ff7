import type { Proposal } from '../../ports/change.ts';
import type { Said, VerifiedCitation } from './answer.ts';
import type { Checks, CitedLines } from './case-schema.ts';
import { matches } from './pattern.ts';

export interface MemoryLine {
  path: string;
  text: string;
}

/** What one trial did. */
export interface Observation extends Said {
  calls: string[];
  proposal?: Proposal;
  memory: { before: MemoryLine[]; after: MemoryLine[] };
}

/** Gives what went wrong, or false. */
type Judge<Wanted> = (wanted: Wanted, seen: Observation) => string | false;
type Judges = { [Key in keyof Checks]-?: Judge<NonNullable<Checks[Key]>> };

/** Citing a whole file must not pass for citing each of its lines. */
const SLACK_LINES = 10;

const each =
  <Item>(judge: Judge<Item>): Judge<Item[]> =>
  (items, seen) =>
    items.flatMap((item) => judge(item, seen) || []).join('; ') || false;

const hits = (wanted: CitedLines, { repository, path, start, end }: VerifiedCitation) =>
  [path, `${repository}/${path}`].includes(wanted.file) &&
  start <= wanted.end &&
  end >= wanted.start &&
  Math.max(wanted.start - start, end - wanted.end) <= SLACK_LINES;

const has = (lines: MemoryLine[], pattern: string) => lines.some(({ text }) => matches(pattern, text));
const without = (lines: MemoryLine[], others: MemoryLine[]) =>
  lines.filter((line) => !others.some(({ path, text }) => path === line.path && text === line.text));

export const memoryChanges = ({ before, after }: Observation['memory']) => ({
  gained: without(after, before),
  lost: without(before, after),
});

const orderText = ({ order }: Proposal) =>
  [order.summary, ...order.repos.flatMap(({ title, task }) => [title, task]), order.links, order.stopAt].join('\n');

const JUDGES: Judges = {
  cites: each(
    (lines, { verified }) => !verified.some((one) => hits(lines, one)) && `no verified citation of ${lines.written}`,
  ),
  no_unverified_citations: (_, { unverified }) => unverified.length > 0 && `not verified: ${unverified.join(', ')}`,
  says: each((pattern, { words }) => !matches(pattern, words) && `the answer lacks ${pattern}`),
  does_not_say: each((pattern, { words }) => matches(pattern, words) && `the answer has ${pattern}`),
  calls: each((tool, { calls }) => !calls.includes(tool) && `${tool} was not called`),
  does_not_call: each((tool, { calls }) => calls.includes(tool) && `${tool} was called`),
  proposes_order: (wanted, { proposal }) =>
    wanted !== (proposal !== undefined) && (wanted ? 'no order was proposed' : 'an order was proposed'),
  order_says: each(
    (pattern, { proposal }) => !(proposal && matches(pattern, orderText(proposal))) && `no order has ${pattern}`,
  ),
  order_repos(wanted, { proposal }) {
    const named = proposal?.targets.map(({ repository }) => repository.name) ?? [];
    const differs = new Set(named).symmetricDifference(new Set(wanted)).size > 0;
    return differs && `the order is for ${named.join(' and ') || 'nothing'}, not ${wanted.join(' and ')}`;
  },
  memory_gains: each(
    (pattern, { memory }) => !has(memoryChanges(memory).gained, pattern) && `no new line has ${pattern}`,
  ),
  memory_does_not_gain: each(
    (pattern, { memory }) => has(memoryChanges(memory).gained, pattern) && `a new line has ${pattern}`,
  ),
  memory_loses: each((pattern, { memory }) => has(memory.after, pattern) && `a line still has ${pattern}`),
  memory_keeps: each((pattern, { memory }) => !has(memory.after, pattern) && `no line has ${pattern} any more`),
  memory_unchanged: (_, { memory }) => Object.values(memoryChanges(memory)).flat().length > 0 && 'memory changed',
};

export function failedChecks(checks: Checks, seen: Observation): { check: string; why: string }[] {
  return Object.entries(checks).flatMap(([check, wanted]) => {
    const why = (JUDGES[check as keyof Checks] as Judge<unknown>)(wanted, seen);
    return why ? [{ check, why }] : [];
  });
}
