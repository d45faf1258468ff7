import { sanitise } from '../../secrets/sanitise.ts';
import { type Block, CUT } from './blocks.ts';

export interface Line {
  number: number;
  /** What a person would read. */
  text: string;
  /** With the runner's own marks, which say where steps begin and end. */
  raw: string;
}

/** GitHub, Azure, GitLab and Jenkins stamp every line; `gh run view --log` puts the job and the step first. */
const RUNNER_STAMP =
  /^(?:[^\t]{1,200}\t[^\t]{1,200}\t)?\uFEFF?\[?\d{4}-\d\d-\d\dT[\d:.]{8,18}Z\]?(?: \d\d[OE][ +]| |(?=\r?$))|^\uFEFF/;
const CLOCK = /^\[?(?:\d{4}[-/]\d\d[-/]\d\d[ T])?\d\d:\d\d:\d\d(?:[.,]\d{1,9})?(?:Z|[+-]\d\d:?\d\d)?\]?(?: |$)/;
const FOLD =
  // biome-ignore lint/suspicious/noControlCharactersInRegex: Buildkite wraps its timestamps in them
  /travis_(?:fold|time):(?:start|end):[\w.:=,-]*|section_(?:start|end):\d+:[\w.[\]=,-]*|##\[(?:end)?group\]|::(?:end)?group::|\x1b_bk;t=\d+\x07/g;
const PROGRESS = /\d ?%|\d ?\/ ?\d|\d ?[kKMG]i?B\b|[\u2800-\u28ff█]|[#=.]{4}|^\W*$/;
const LONGEST_SECRET = 200;

export const shapeOf = (text: string): string => text.slice(0, 120).replace(/\d+/g, '0');

/** A carriage return redraws a line. Only progress is dropped for that, since a message can be overwritten too. */
function lastDrawn(line: string): string {
  const parts = line
    .split('\r')
    .map(sanitise)
    .filter((part) => part.trim());
  const isStale = (part: string, next?: string) =>
    next !== undefined && (PROGRESS.test(part) || shapeOf(next).startsWith(shapeOf(part)));
  return parts.filter((part, index) => !isStale(part, parts[index + 1])).join(' ');
}

function readable(raw: string): string {
  const line = raw.replace(FOLD, '').trimEnd();
  return (line.includes('\r') ? lastDrawn(line) : sanitise(line)).trimEnd();
}

export function linesOf(blocks: Block[]): Line[] {
  const lines = blocks.flatMap(({ first, text }) =>
    text
      .slice(0, -1)
      .split('\n')
      .map((stamped, index) => {
        const raw = stamped.replace(RUNNER_STAMP, '');
        return { number: first + index, text: readable(raw), raw };
      }),
  );
  // A time on nearly every line is the runner's. On a few, it is part of what a program said.
  if (lines.filter(({ text }) => text && !CLOCK.test(text)).length < lines.length / 10) {
    for (const line of lines) line.text = line.text.replace(CLOCK, '');
  }
  return lines;
}

/** Keeps both ends. The cut falls between words where it can, since half a secret is no longer recognised as one. */
export function shortened(text: string, bytes: number): string {
  if (Buffer.byteLength(text) <= bytes) return text;
  const encoded = Buffer.from(text);
  const half = Math.max(Math.floor((bytes - Buffer.byteLength(CUT)) / 2), 0);
  const head = encoded.toString('utf8', 0, half).replace(/\uFFFD$/, '');
  const tail = encoded.toString('utf8', encoded.length - half).replace(/^\uFFFD{1,3}/, '');
  const headEnd = Math.max(...[...' ",'].map((gap) => head.lastIndexOf(gap)));
  const tailStart = tail.search(/[ ",]/);
  return [
    headEnd > 0 && head.length - headEnd <= LONGEST_SECRET ? head.slice(0, headEnd + 1) : head,
    tailStart > 0 && tailStart <= LONGEST_SECRET ? tail.slice(tailStart) : tail,
  ].join(CUT);
}
