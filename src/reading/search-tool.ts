import pLimit from 'p-limit';
import { z } from 'zod';
import type { Match, Search } from '../../ports/code-reader.ts';
import { defineTool, type Tool } from '../agent/tool.ts';
import { clip, messageOf } from '../text.ts';
import { fitting, RESULT_CHARACTERS } from './bounded.ts';
import * as field from './inputs.ts';
import type { Place, Reading } from './reading.ts';

const MATCHES = 80;
const EXCERPT_CHARACTERS = 200;
const REPOSITORIES_AT_ONCE = 8;
const REPOSITORIES_SHOWN = 20;

const input = z.strictObject({
  query: z
    .string()
    .max(1000)
    .refine((query) => !/[\n\0]/.test(query), 'must be one line'),
  repo: field.repo.optional(),
  ref: field.ref,
  path: field.pathFilter,
  regex: z.boolean().optional(),
  offset: field.offset,
});

interface Found {
  place: Place;
  /** One more than a page, when there are more. */
  matches: Match[];
}

export const searchTool = (reading: Reading): Tool =>
  defineTool({
    name: 'search_code',
    description:
      'Find lines containing literal text, or a Perl regex if regex is true. A lower-case query ignores case. No repo means all.',
    input,
    async run({ query, repo, ref, path, regex = false, offset = 0 }, signal) {
      const search = { query, regex, path, ignoreCase: query === query.toLowerCase() };
      const find = async (name: string) => collect(await reading.at(name, ref), search, offset, signal);
      const names = repo ? [repo] : await reading.names();
      if (names.length === 0) throw new Error('There are no repositories to search here.');

      const problems: string[] = [];
      const results = await pLimit(REPOSITORIES_AT_ONCE).map(names, (name) =>
        find(name).catch((error) => {
          problems.push(messageOf(error));
        }),
      );
      if (problems.length === names.length) throw new Error(fitting([...new Set(problems)]).join('\n'));
      const searched = results.filter((found) => found !== undefined);
      const hits = searched.filter(({ matches }) => matches.length > 0);

      const shown = hits.slice(0, REPOSITORIES_SHOWN);
      const sections = shown.map((found) => section(reading, found, { offset, share: 1 / shown.length }));
      const others = hits.slice(REPOSITORIES_SHOWN).map(({ place }) => place.repository.name);
      if (others.length > 0)
        sections.push(`[cut: also found in ${clip(others.join(', '), 2000)}. Call again with repo]`);
      if (hits.length === 0) sections.push(offset > 0 ? 'No more matches.' : await nothingFound(searched, search));
      if (problems.length > 0) sections.push(`[not searched: ${clip(problems.join('\n'), 1500)}]`);
      return sections.join('\n\n');
    },
  });

async function collect(place: Place, search: Search, offset: number, signal: AbortSignal): Promise<Found> {
  const matches: Match[] = [];
  let skipped = 0;
  for await (const match of place.snapshot.search(place.commit, search, signal)) {
    if (skipped++ >= offset && matches.push(match) > MATCHES) break;
  }
  return { place, matches };
}

function section(reading: Reading, { place, matches }: Found, page: { offset: number; share: number }): string {
  const rows = matches.slice(0, Math.ceil(MATCHES * page.share)).map(({ path, line, column, text }, index) => {
    const heading = path === matches[index - 1]?.path ? '' : `${path}\n`;
    return `${heading}  ${line} ${excerpt(text, column)}`;
  });
  const shown = fitting(rows, RESULT_CHARACTERS * page.share);
  for (const { path, line } of matches.slice(0, shown.length)) reading.evidence.sawLines(place, path, line);
  const next = `repo=${place.repository.name} and offset=${page.offset + shown.length}`;
  const rest = shown.length < matches.length ? [`[cut: narrow the search, or call again with ${next}]`] : [];
  return [place.label, ...shown, ...rest].join('\n');
}

function excerpt(text: string, column: number): string {
  if (text.trim().length <= EXCERPT_CHARACTERS) return text.trim();
  const start = Math.max(column - EXCERPT_CHARACTERS / 3, 0);
  return `${start > 0 ? '…' : ''}${text.slice(start, start + EXCERPT_CHARACTERS).toWellFormed()}…`;
}

/** A filter that matches no file must not read as proof that the text is absent. */
async function nothingFound(searched: Found[], { path, regex, query }: Search): Promise<string> {
  const [only, ...more] = searched.map(({ place }) => place);
  if (!only || more.length > 0) return `No matches in ${searched.length} repositories${path ? ` under ${path}` : ''}.`;
  if (path && (await only.snapshot.files(only.commit, path)).length === 0) {
    throw new Error(`No file in ${only.label} matches path "${path}", so nothing was searched.`);
  }
  const hint = !regex && /\||\.\*|\\[a-z(.]/.test(query) ? ' The query was literal text; set regex for a pattern.' : '';
  return `No matches in ${only.label}.${hint}`;
}
