import { z } from 'zod';
import { defineTool, type Tool } from '../agent/tool.ts';
import { clip, shortCommit } from '../text.ts';
import { RESULT_CHARACTERS } from './bounded.ts';
import * as field from './inputs.ts';
import type { Reading } from './reading.ts';

const COMMITS = 30;

const historyInput = z.strictObject({ repo: field.repo, path: field.pathFilter, ref: field.ref, offset: field.offset });
const diffInput = historyInput.extend({ base: z.string().optional() });

export const historyTools = (reading: Reading): Tool[] => [
  defineTool({
    name: 'history',
    description: 'List commits, newest first.',
    input: historyInput,
    async run({ repo, path, ref, offset = 0 }) {
      const { snapshot, commit, label } = await reading.at(repo, ref);
      const commits = await snapshot.history(commit, { path, skip: offset, limit: COMMITS + 1 });
      if (commits.length === 0)
        return `${label} has no ${offset ? 'more ' : ''}commits${path ? ` that touch ${path}` : ''}.`;
      const rows = commits
        .slice(0, COMMITS)
        .map(
          ({ id, date, author, subject }) => `${shortCommit(id)} ${date} ${clip(author, 60)}: ${clip(subject, 200)}`,
        );
      const rest =
        commits.length > COMMITS ? [`[cut: call again with offset=${offset + COMMITS} for older commits]`] : [];
      return [label, ...rows, ...rest].join('\n');
    },
  }),

  defineTool({
    name: 'diff',
    description: 'Show what ref changed since it left the base ref. With no base, show the one commit at ref.',
    input: diffInput,
    async run({ repo, path, ref, base, offset = 0 }, signal) {
      const place = await reading.at(repo, ref);
      const from = base ? await reading.at(repo, base) : undefined;
      const diff = place.snapshot.diff(place.commit, { base: from?.commit, path }, signal);
      const { rows, cut } = await onePage(numbered(diff), offset);
      for (const { at } of rows) if (at) reading.evidence.sawLines(place, at.path, at.line);
      const heading = `${place.label}${from ? ` against ${from.label}` : ''}`;
      if (rows.length === 0) return `${heading}: ${offset ? 'no more lines' : 'no differences'}.`;
      const rest = cut ? [`[cut: set path, or call again with offset=${offset + rows.length}]`] : [];
      return [`${heading}. Numbers are lines in the new file.`, ...rows.map(({ text }) => text), ...rest].join('\n');
    },
  }),
];

interface DiffRow {
  text: string;
  at?: { path: string; line: number };
}

/** Stops reading once the page is full, so a huge diff costs no more than a small one. */
async function onePage(diff: AsyncIterable<DiffRow>, offset: number): Promise<{ rows: DiffRow[]; cut: boolean }> {
  const rows: DiffRow[] = [];
  let size = 0;
  let index = 0;
  for await (const row of diff) {
    if (index++ < offset) continue;
    size += row.text.length + 1;
    if (size > RESULT_CHARACTERS) return { rows, cut: true };
    rows.push(row);
  }
  return { rows, cut: false };
}

/** Gives each line of the new side its number, so that it can be cited. */
async function* numbered(diff: AsyncIterable<string>): AsyncGenerator<DiffRow> {
  let path = '';
  let line: number | undefined;
  for await (const whole of diff) {
    const text = clip(whole.trimEnd(), 500);
    const hunk = /^@@ \S+ \+(\d+)/.exec(whole);
    if (whole.startsWith('diff --git ')) line = undefined;
    if (hunk) line = Number(hunk[1]);

    if (line !== undefined && /^[ +]/.test(whole)) yield { text: `${line} ${text}`, at: { path, line: line++ } };
    else if (line !== undefined) yield { text };
    else if (whole.startsWith('+++ ')) path = whole.slice('+++ b/'.length).replace(/\t$/, '');
    else if (!/^(index|---)( |$)/.test(whole)) yield { text };
  }
}
