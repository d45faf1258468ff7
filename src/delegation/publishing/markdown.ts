import type { Block, Span } from '../../../ports/message.ts';
import { JOINER, prose } from './page-text.ts';

const CLOSING_KEYWORD = /\b([cfr])(?=(?:lose[sd]?|ix(?:e[sd])?|esolve[sd]?):?\s*$)/i;
const STYLES = [
  ['bold', '**'],
  ['italic', '*'],
  ['strike', '~~'],
] as const;

function fenced(code: string, least: number, padding: string): string {
  // GitHub's parser gives up on a very long fence, which would let the text out.
  const text = code.replace(/`{20}(?=`)/g, `$&${JOINER}`);
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  const fence = '`'.repeat(Math.max(least, longest + 1));
  return [fence, text, fence].join(padding);
}

const codeSpan = (text: string) => fenced(text.replace(/\n/g, ' '), 1, text.includes('`') ? ' ' : '');

/** Neighbours that give the same answer, together. */
function runsOf<Item>(items: Item[], keyOf: (item: Item) => unknown): Item[][] {
  const runs: Item[][] = [];
  for (const [index, item] of items.entries()) {
    if (index > 0 && keyOf(item) === keyOf(items[index - 1] as Item)) runs.at(-1)?.push(item);
    else runs.push([item]);
  }
  return runs;
}

function unstyled(spans: Span[]): string {
  const runs = runsOf(spans, ({ url, code }) => url ?? Boolean(code));
  const pieces = runs.map((run, index) => {
    const text = run.map((span) => span.text).join('');
    const { url, code } = run[0] ?? {};
    if (url)
      return `[${prose(text)}](${url.replace(/[\s()<>\\`]/g, (mark) => `%${Buffer.from(mark).toString('hex')}`)})`;
    if (code) return codeSpan(text);
    return prose(runs[index + 1]?.[0]?.url ? text.replace(CLOSING_KEYWORD, `$1${JOINER}`) : text);
  });
  return pieces.reduce(append, '');
}

/** Backticks that touched would make one longer fence. */
const append = (text: string, next: string) => text + (text.endsWith('`') && next.startsWith('`') ? JOINER : '') + next;

function paragraph(spans: Span[]): string {
  const marksOf = (span?: Span) => STYLES.flatMap(([style, mark]) => (span?.[style] ? [mark] : []));
  const filled = spans.filter(({ text }) => text);
  const styled = runsOf(filled, (span) => marksOf(span).join()).map((run) => {
    const marks = marksOf(run[0]);
    return unstyled(run).replace(/\S(.*\S)?/g, (words) => marks.join('') + words + marks.toReversed().join(''));
  });
  // What would start a list, a heading's underline or indented code.
  return styled
    .reduce(append, '')
    .replace(/^[ \t]+/gm, (indent) => '\u00a0'.repeat(indent.length))
    .replace(/^(\d+(?=[.)])|:?(?=[-+=]))/gm, '$1\\');
}

/** Markdown that GitHub shows as these very words. It links only what has a `url`, and does nothing else. */
export const toMarkdown = (blocks: Block[]): string =>
  blocks
    .map((block) => {
      if (block.kind === 'code') return fenced(block.text, 3, '\n');
      return block.kind === 'quote' ? paragraph(block.spans).replace(/^/gm, '> ') : paragraph(block.spans);
    })
    .join('\n\n');
