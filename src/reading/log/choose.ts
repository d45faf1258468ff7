import type { RatedLine } from './distance.ts';
import { shortened } from './lines.ts';

/** No single line may crowd out the rest. */
const LINE_SHARE = 0.4;
/** In budgets. A short excerpt is better than one padded with what has no bearing on the failure. */
const FURTHEST = 1.5;

const mark = (first: number, last: number, total?: number) => `[lines ${first}-${last}${total ? ` of ${total}` : ''}]`;

function render(lines: RatedLine[], chosen: Map<number, string>, total: number): string {
  const output: string[] = [];
  let run: number[] = [];
  for (const index of [...chosen.keys()].sort((a, b) => a - b)) {
    run.push(index);
    if (chosen.has(index + 1)) continue;
    const [first = 0, last = 0] = [run[0] ?? index, index].map((at) => lines[at]?.number);
    output.push(mark(first, last, output.length === 0 ? total : undefined), ...run.map((at) => chosen.get(at) ?? ''));
    run = [];
  }
  return output.join('\n');
}

/** The nearest lines that fit, in the log's order, each run of them under its line numbers. */
export function nearestLines(lines: RatedLine[], total: number, bytes: number): string {
  const markBytes = mark(total, total).length + 1;
  const allFit = lines.reduce((sum, { text }) => sum + text.length + 1, markBytes) < bytes;
  const nearestFirst = [...lines.entries()].sort(([, a], [, b]) => a.distance - b.distance);
  const furthest = allFit ? Number.POSITIVE_INFINITY : (nearestFirst[0]?.[1].distance ?? 0) + FURTHEST * bytes;
  const chosen = new Map<number, string>();
  let room = bytes - ` of ${total}`.length;
  for (const [index, line] of nearestFirst.slice(0, bytes)) {
    if (line.distance > furthest) break;
    const text = allFit ? line.text : shortened(line.text, bytes * LINE_SHARE);
    const neighbours = Number(chosen.has(index - 1)) + Number(chosen.has(index + 1));
    // Scraps from all over the log are no use as filling.
    if (neighbours === 0 && chosen.size > 0 && room < bytes / 20) continue;
    const size = Buffer.byteLength(text) + 1 + (1 - neighbours) * markBytes;
    if (size > room) continue;
    chosen.set(index, text);
    room -= size;
  }
  return render(lines, chosen, total);
}
