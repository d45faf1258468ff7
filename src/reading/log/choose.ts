import type { RatedLine } from './distance.ts';
import { shortened } from './lines.ts';

/** No single line may crowd out the rest. */
const LINE_SHARE = 0.4;
/** In budgets. A short excerpt is better than one padded with what has no bearing on the failure. */
const FURTHEST = 1.5;
/** The end of the budget only extends what is shown, since scraps from all over a log are no use. */
const LAST_SHARE = 0.05;

/** Lines are neighbours here when only blank ones lie between them. */
type ByPlace = Map<number, RatedLine>;

const mark = (first: number, last: number, total?: number) => `[lines ${first}-${last}${total ? ` of ${total}` : ''}]`;

function placed(lines: RatedLine[]): ByPlace {
  const places: ByPlace = new Map();
  let blanks = 0;
  for (const line of lines) {
    if (line.text) places.set(line.number - blanks, line);
    else blanks += 1;
  }
  return places;
}

function render(chosen: ByPlace, total: number): string {
  const output: string[] = [];
  let run: RatedLine[] = [];
  for (const [place, line] of [...chosen].sort(([a], [b]) => a - b)) {
    run.push(line);
    if (chosen.has(place + 1)) continue;
    const heading = mark((run[0] ?? line).number, line.number, output.length === 0 ? total : undefined);
    output.push(heading, ...run.map(({ text }) => text));
    run = [];
  }
  return output.join('\n');
}

/** The nearest lines that fit, in the log's order, each run of them under its line numbers. */
export function nearestLines(lines: RatedLine[], total: number, bytes: number): string {
  const places = placed(lines);
  const whole = places.size < bytes && render(places, total);
  if (whole && Buffer.byteLength(whole) <= bytes) return whole;

  const markBytes = mark(total, total).length + 1;
  const nearestFirst = [...places].sort(([, a], [, b]) => a.distance - b.distance).slice(0, bytes);
  const furthest = (nearestFirst[0]?.[1].distance ?? 0) + FURTHEST * bytes;
  const chosen: ByPlace = new Map();
  let room = bytes - ` of ${total}`.length;
  for (const [place, line] of nearestFirst) {
    if (line.distance > furthest) break;
    const neighbours = Number(chosen.has(place - 1)) + Number(chosen.has(place + 1));
    if (neighbours === 0 && room < bytes * LAST_SHARE) continue;
    const text = shortened(line.text, bytes * LINE_SHARE);
    const size = Buffer.byteLength(text) + 1 + (1 - neighbours) * markBytes;
    if (size > room) continue;
    chosen.set(place, { ...line, text });
    room -= size;
  }
  return render(chosen, total);
}
