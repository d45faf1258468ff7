import { posix } from 'node:path';
import { z } from 'zod';
import { defineTool, type Tool } from '../agent/tool.ts';
import { clip, counted, shortCommit } from '../text.ts';
import { fitting, page, RESULT_CHARACTERS } from './bounded.ts';
import * as field from './inputs.ts';
import type { Place, Reading } from './reading.ts';

const LINE_CHARACTERS = 1000;
const FLAT_LISTING = 150;
const BLAME_LINES = 150;

const listInput = z.strictObject({
  repo: field.repo.optional(),
  path: field.pathFilter,
  ref: field.ref,
  offset: field.offset,
});
const rangeInput = z.strictObject({
  repo: field.repo,
  path: field.path,
  ref: field.ref,
  start: field.line,
  end: field.line,
});

const readInput = rangeInput.extend({ column: field.line });

export const fileTools = (reading: Reading): Tool[] => [
  defineTool({
    name: 'list_files',
    description: 'List a folder, or the files matching a glob such as *.sql. With no repo, list the repositories.',
    input: listInput,
    async run({ repo, path = '', ref, offset }) {
      if (!repo) return page(await reading.names(), offset);
      const { snapshot, commit, label } = await reading.at(repo, ref);
      const files = await snapshot.files(commit, path);
      if (files.length === 0) throw new Error(`Nothing in ${label} matches "${path}". List its parent, or try *name*.`);
      const folder = path && `${path}/`;
      const fold = files.length > FLAT_LISTING && files.every((file) => file.startsWith(folder));
      return `${label}: ${counted(files.length, 'file')}\n${page(fold ? childrenOf(folder, files) : files, offset)}`;
    },
  }),

  defineTool({
    name: 'read_file',
    description: 'Read a file, or its lines start to end. Lines count from 1.',
    input: readInput,
    async run({ repo, path, ref, column, ...range }) {
      const place = await reading.at(repo, ref);
      const lines = await linesOf(place, path);
      if (lines.length === 0) return `${place.label} ${path} is empty.`;
      const { start, end } = within(lines, range);
      if (column) {
        const text = lines[start - 1]?.slice(column - 1) ?? '';
        const more =
          text.length > RESULT_CHARACTERS ? `\n[cut: call again with column=${column + RESULT_CHARACTERS}]` : '';
        reading.evidence.sawLines(place, path, start);
        return `${place.label} ${path}, line ${start} from column ${column}\n${text.slice(0, RESULT_CHARACTERS).toWellFormed()}${more}`;
      }
      // No line is shorter than its number, which bounds how many can fit.
      const numbered = lines.slice(start - 1, Math.min(end, start + 4000));
      const shown = fitting(numbered.map((text, index) => `${start + index} ${shorten(text, start + index)}`));
      const last = start + shown.length - 1;
      reading.evidence.sawLines(place, path, start, last);
      return [`${place.label} ${path}, lines ${start}-${last} of ${lines.length}`, ...shown, ...rest(last, end)].join(
        '\n',
      );
    },
  }),

  defineTool({
    name: 'blame',
    description: 'Show the commit that last changed each line, start to end.',
    input: rangeInput,
    async run({ repo, path, ref, ...range }) {
      const place = await reading.at(repo, ref);
      const { start, end } = within(await linesOf(place, path), range);
      const blamed = await place.snapshot.blame(place.commit, path, {
        start,
        end: Math.min(end, start + BLAME_LINES - 1),
      });
      const shown = fitting(
        blamed.map(({ line, text, commit: { id, date, author, subject } }, index) => {
          const heading =
            id === blamed[index - 1]?.commit.id ? '' : `${shortCommit(id)} ${date} ${author}: ${clip(subject, 120)}\n`;
          return `${heading}  ${line} ${clip(text.trimEnd(), 200)}`;
        }),
      );
      const last = start + shown.length - 1;
      reading.evidence.sawLines(place, path, start, last);
      return [`${place.label} ${path}`, ...shown, ...rest(last, end)].join('\n');
    },
  }),
];

const rest = (last: number, end: number) =>
  last < end ? [`[cut: call again with start=${last + 1} for the rest]`] : [];

function shorten(text: string, line: number): string {
  if (text.length <= LINE_CHARACTERS) return text;
  return `${text.slice(0, LINE_CHARACTERS).toWellFormed()}… [cut: the rest is at start=${line}, column=${LINE_CHARACTERS + 1}]`;
}

function childrenOf(folder: string, files: string[]): string[] {
  const groups = Map.groupBy(files, (file) => file.slice(0, file.indexOf('/', folder.length) + 1) || file);
  return [...groups].map(([name, inside]) =>
    name.endsWith('/') ? `${name} (${counted(inside.length, 'file')})` : name,
  );
}

function within(lines: string[], { start = 1, end = Number.POSITIVE_INFINITY }: { start?: number; end?: number }) {
  if (start > lines.length) throw new Error(`start is ${start}, but the file has ${counted(lines.length, 'line')}.`);
  if (end < start) throw new Error(`end (${end}) is before start (${start}). Both are line numbers.`);
  return { start, end: Math.min(end, lines.length) };
}

async function linesOf({ snapshot, commit, label }: Place, path: string): Promise<string[]> {
  const entry = await snapshot.read(commit, path);
  if (entry.kind === 'folder') throw new Error(`"${path}" is a folder. Use list_files.`);
  if (entry.kind === 'too large')
    throw new Error(`${path} has ${entry.size} bytes, too many to read. Use search_code.`);
  if (entry.kind !== 'file') {
    const name = posix.basename(path).toLowerCase();
    const alike = (await snapshot.files(commit)).filter((file) => posix.basename(file).toLowerCase() === name);
    if (alike.includes(path))
      throw new Error(`${label} lists ${path} but lacks its content: it is a submodule, or this is a partial clone.`);
    const hint = alike.length > 0 ? `Did you mean ${alike.slice(0, 5).join(', ')}?` : 'Find it with list_files.';
    throw new Error(`${label} has no file ${path}. ${hint}`);
  }
  if (entry.bytes.subarray(0, 8000).includes(0))
    throw new Error(`${path} is binary, or not UTF-8 (${entry.bytes.length} bytes).`);
  const lines = new TextDecoder().decode(entry.bytes).split(/\r?\n/);
  if (lines.at(-1) === '') lines.pop();
  return lines;
}
