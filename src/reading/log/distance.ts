import { type Line, shapeOf } from './lines.ts';
import { type Signal, signalOf, withoutSpeaker } from './signals.ts';
import { type Step, stepsOf } from './steps.ts';

/** A line with its distance from the failure: roughly, how many bytes of other lines deserve to be shown first. */
export interface RatedLine extends Line {
  distance: number;
}

interface Row extends RatedLine {
  signal: Signal;
  indented: boolean;
}

type Rates = Record<'indented' | 'plain' | 'routine', number>;

const SIGNAL_DISTANCE = { verdict: 0, error: 400, hint: 1000 };
/** Added for each line of the same kind that comes first, so that one failure is shown whole before many in part. */
const PER_RIVAL = 100;
const MOST_RIVALS = 15;
const PER_REPEAT = 300;
const PER_BLANK_LINE = 40;
const COMMAND_DISTANCE = 500;
const LATER_STEP = 250;
const ROLES = {
  failed: { base: 0, scale: 1 },
  /** A step that only says `exit 1` is acting on what an earlier one found. */
  suspect: { base: 900, scale: 1 },
  passed: { base: 2500, scale: 4 },
  cleanUp: { base: 6000, scale: 4 },
};
const END_OF_OTHER_STEP = 1000;
const ORDINARY_LENGTH = 200;
const MOST_FOR_LENGTH = 700;

/** What a byte adds to the distance. Detail follows its heading more often than it precedes it, and is indented. */
const RATES: Record<'afterSignal' | 'beforeSignal' | 'beforeEnd', Rates> = {
  afterSignal: { indented: 0.3, plain: 1.2, routine: 5 },
  beforeSignal: { indented: 1.5, plain: 3, routine: 8 },
  beforeEnd: { indented: 0.8, plain: 0.8, routine: 2.5 },
};

function stride({ text, signal, indented }: Row, rates: Rates): number {
  if (!text) return PER_BLANK_LINE;
  const rate = signal === 'routine' ? rates.routine : indented ? rates.indented : rates.plain;
  return rate * Math.min(text.length, ORDINARY_LENGTH);
}

function rowsOf({ lines, preamble }: Step): Row[] {
  return lines.map(({ number, text, raw }, index) => {
    const said = withoutSpeaker(text);
    const signal = index < preamble ? 'routine' : said ? signalOf(said) : 'plain';
    return { number, text, raw, signal, indented: /^(?:\[\w+\] )?\s/.test(said), distance: Number.POSITIVE_INFINITY };
  });
}

/** The first verdict tends to cause the rest. Lesser errors are often harmless, unless the step ends soon after. */
function rateSignals(rows: Row[]): void {
  const repeats = new Map<string, number>();
  for (const [signal, distance] of Object.entries(SIGNAL_DISTANCE)) {
    const rivals = rows.filter((row) => row.signal === signal);
    for (const [index, row] of rivals.entries()) {
      const later = rivals.length - 1 - index;
      const place = signal === 'verdict' ? Math.min(index, later + 6) : Math.min(index + 2, later);
      const shape = shapeOf(row.text);
      const seen = repeats.get(shape) ?? 0;
      repeats.set(shape, seen + 1);
      row.distance = distance + PER_RIVAL * Math.min(place, MOST_RIVALS) + PER_REPEAT * Math.log2(seen + 1);
    }
  }
}

/** Walks the rows, and brings each as near as the nearest source behind it allows. */
function spread(rows: Row[], sources: Map<Row, number>, rates: Rates): void {
  let distance = Number.POSITIVE_INFINITY;
  for (const row of rows) {
    distance = Math.min(distance + stride(row, rates), sources.get(row) ?? Number.POSITIVE_INFINITY);
    row.distance = Math.min(row.distance, distance);
  }
}

function rateStep(rows: Row[], failed: boolean): void {
  rateSignals(rows);
  const signals = new Map(rows.filter(({ signal }) => signal in SIGNAL_DISTANCE).map((row) => [row, row.distance]));
  const written = rows.filter(({ text }) => text);
  const backwards = rows.toReversed();
  spread(rows, signals, RATES.afterSignal);
  spread(backwards, signals, RATES.beforeSignal);
  spread(backwards, new Map(written.slice(-1).map((row) => [row, failed ? 0 : END_OF_OTHER_STEP])), RATES.beforeEnd);
  const [command] = written;
  if (failed && command && /^(?:Run|\$) /.test(command.text)) {
    command.distance = Math.min(command.distance, COMMAND_DISTANCE);
  }
  // A long line has to be nearer than a short one to earn its room.
  for (const row of written)
    row.distance += Math.min(Math.max(row.text.length - ORDINARY_LENGTH, 0) / 2, MOST_FOR_LENGTH);
}

/** The failure lies at the end of a failed step, and around its signals. */
export function rateLines(lines: Line[]): RatedLine[] {
  const steps = stepsOf(lines).map((step) => ({ ...step, rows: rowsOf(step) }));
  const hasOutput = steps.some(
    ({ failed, rows, preamble }) => failed && rows.slice(preamble || 1, -1).some(({ text }) => text),
  );
  let failedSoFar = 0;
  return steps.flatMap(({ rows, failed, cleanUp }) => {
    rateStep(rows, failed);
    const unfailed = hasOutput || failedSoFar > 0 ? ROLES.passed : ROLES.suspect;
    const { base, scale } = cleanUp ? ROLES.cleanUp : failed ? ROLES.failed : unfailed;
    const delay = failed ? LATER_STEP * failedSoFar++ : 0;
    for (const row of rows) row.distance = base + delay + scale * row.distance;
    const ending = rows.at(-1);
    if (failed && ending) ending.distance = Math.min(ending.distance, delay + COMMAND_DISTANCE);
    return rows;
  });
}
