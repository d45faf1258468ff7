import type { Passage } from '../../../ports/note-index.ts';
import { contentOf } from '../markdown.ts';
import { type Block, blocksOf } from './blocks.ts';

export const EXCERPT_CHARS = 1200;
const PASSAGE_CHARS = 400;
const LONGEST_OPENING = 200;
const GAP = '\n\n[…]\n\n';
const FENCE = /^[ \t]*(`{3,}(?=[^`]*$)|~{3,})/;
const BREAKS = [/[.!?]\s|[。！？]/g, /\s/g];

type Piece = Pick<Passage, 'text' | 'opening' | 'closing'>;
type Heading = Extract<Block, { kind: 'heading' }>;

const withoutLineEnds = (text: string) => text.slice(0, text.search(/(?<!\n)\n*$/));

const bodyOf = (run: Passage[]) =>
  (run[0]?.opening ?? '') + withoutLineEnds(run.map(({ text }) => text).join('')) + (run.at(-1)?.closing ?? '');

/** Runs of neighbouring passages of one section, under their heading. One passage alone always fits an excerpt. */
export const render = (...runs: Passage[][]): string =>
  [runs[0]?.[0]?.heading, runs.map(bodyOf).join(GAP)].filter(Boolean).join('\n\n');

/** Cuts a line that no excerpt could hold: after a sentence, else after a word, else between two characters. */
function cut(line: string): string[] {
  const parts: string[] = [];
  let rest = line;
  while (rest.length > PASSAGE_CHARS) {
    const head = rest.slice(0, PASSAGE_CHARS).replace(/[\ud800-\udbff]$/, '');
    const ends = BREAKS.map((pattern) => [...head.matchAll(pattern)].map((at) => at.index + at[0].length).at(-1) ?? 0);
    const end = ends.find((at) => at > PASSAGE_CHARS / 3) ?? head.length;
    parts.push(rest.slice(0, end));
    rest = rest.slice(end);
  }
  return [...parts, rest];
}

/** Each line with the blank one after it, and with what it needs around it to read as code or as a table's row. */
function linesOf({ kind, text }: Block): Piece[] {
  const lines = text.replace(/^[ \t]+$/gm, '').match(/[^\n]+\n{0,3}/g) ?? [];
  const header = kind === 'table' ? lines.slice(0, 2).join('') : '';
  let fence: { line: string; mark: string } | undefined;
  return lines.map((line, index) => {
    const opening = fence?.line ?? (index >= 2 && header.length <= LONGEST_OPENING ? header : '');
    const mark = FENCE.exec(line)?.[1];
    if (fence && mark?.startsWith(fence.mark) && line.trim() === mark) fence = undefined;
    else if (!fence && mark && line.length <= LONGEST_OPENING) fence = { line, mark };
    return { text: line, opening, closing: fence ? `\n${fence.mark}` : '' };
  });
}

function piecesOf(block: Block, room: number): Piece[] {
  const pieces: Piece[] = [];
  for (const line of linesOf(block)) {
    const last = pieces.at(-1);
    if (last && last.text.length + line.text.length <= PASSAGE_CHARS) {
      last.text += line.text;
      last.closing = line.closing;
    } else if (line.opening.length + withoutLineEnds(line.text).length + line.closing.length <= room) pieces.push(line);
    else pieces.push(...cut(line.text).map((text) => ({ ...line, text })));
  }
  return pieces;
}

/** Splits a note, as it was saved, into passages. */
export function passagesOf(saved: string): Passage[] {
  const blocks = blocksOf(contentOf(saved)).filter(({ text }) => text.trim());
  let above: Heading[] = [];
  let place = { section: 0, heading: '', trail: '' };
  return blocks.flatMap((block, index): Passage[] => {
    if (block.kind !== 'heading') {
      const room = EXCERPT_CHARS - (place.heading ? place.heading.length + 2 : 0);
      return piecesOf(block, room).map((piece) => ({ ...place, ...piece }));
    }
    above = [...above.filter(({ depth }) => depth < block.depth), block];
    const trail = above.map(({ title }) => title).join(': ');
    place = { section: place.section + 1, heading: block.text.trimEnd(), trail };
    const next = blocks[index + 1];
    // A heading with nothing under it may be all that a note says.
    const isBare = !next || (next.kind === 'heading' && next.depth <= block.depth);
    return isBare ? [{ ...place, text: '', opening: '', closing: '' }] : [];
  });
}
