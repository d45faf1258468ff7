import { counted } from '../text.ts';
import { dollars, fraction, percent, subjectOf, table, whole } from './figures.ts';
import type { CaseRecord, EvalRecord } from './record.ts';
import { mean, rateOf, signFlipChance } from './statistics.ts';
import { HARNESS_ONLY, isScored, spendOf, tallyOf, trialsOf } from './summary.ts';

type Pair = [before: CaseRecord, after: CaseRecord];

const NOISE = 0.05;
/** With fewer, even a change of every one in the same direction has a chance above `NOISE`. */
const FEWEST_CHANGES = 6;

const differenceOf = ([before, after]: Pair) => rateOf(tallyOf(after)) - rateOf(tallyOf(before));

function pairUp(first: EvalRecord, second: EvalRecord) {
  const pairs: Pair[] = [];
  const leftOut: { name: string; why: string }[] = [];
  for (const name of new Set([...first.cases, ...second.cases].map((each) => each.name))) {
    const [before, after] = [first, second].map(({ cases }) => cases.find((each) => each.name === name));
    if (!before || !after) leftOut.push({ name, why: 'in one run only' });
    else if (before.digest !== after.digest) leftOut.push({ name, why: 'the case or its repository changed' });
    else if (![before, after].every(({ trials }) => trials.some(isScored))) leftOut.push({ name, why: 'not scored' });
    else pairs.push([before, after]);
  }
  const notes = [...Map.groupBy(leftOut, ({ why }) => why)].map(
    ([why, cases]) => `Left out (${why}): ${cases.map(({ name }) => name).join(', ')}`,
  );
  return { pairs, notes };
}

function verdictOf(pairs: Pair[]): string {
  const differences = pairs.map(differenceOf);
  const [chance, change] = [signFlipChance(differences), mean(differences)];
  const points = (Math.abs(change) * 100).toFixed(1);
  const basis = `${chance < 0.001 ? 'p < 0.001' : `p = ${chance.toFixed(3)}`}, over ${counted(pairs.length, 'case')}`;
  if (chance < NOISE)
    return `The second run is ${change > 0 ? 'better' : 'worse'} by ${points} points, which is more than noise (${basis}).`;
  const few = differences.filter(Boolean).length < FEWEST_CHANGES;
  const advice = few ? `At least ${FEWEST_CHANGES} cases must change to tell.` : 'More cases or repeats may tell.';
  return `The difference of ${points} points is within noise (${basis}). ${advice}`;
}

function columnOf(cases: CaseRecord[]) {
  const trials = trialsOf(cases).filter(isScored);
  const { input, output, turns, cost } = spendOf(trials);
  return {
    'Pass rate': percent(mean(cases.map(tallyOf).map(rateOf))),
    'Tokens a trial': input > 0 ? whole((input + output) / trials.length) : 'unknown',
    'Turns a trial': (turns / trials.length).toFixed(1),
    'Cost a trial': dollars(cost && cost / trials.length),
  };
}

/** Pairs the runs by case, so that a hard case counts against neither. */
export function renderComparison(first: EvalRecord, second: EvalRecord): string {
  const { pairs, notes } = pairUp(first, second);
  if (pairs.length === 0)
    throw new Error(['The runs have no scored case in common. Run the same cases in both.', ...notes].join('\n'));
  const isQuality = first.measures === 'quality' && second.measures === 'quality';
  const named = (run: EvalRecord) => `${subjectOf(run)}${run.measures === 'quality' ? '' : ', SCRIPTED'}`;
  const [before, after] = [columnOf(pairs.map(([one]) => one)), columnOf(pairs.map(([, other]) => other))];
  const figures = (Object.keys(before) as (keyof typeof before)[]).filter((key) => isQuality || key !== 'Pass rate');
  const changed = pairs.filter(differenceOf).sort((a, b) => differenceOf(a) - differenceOf(b));
  return [
    `First:  ${named(first)}, at ${first.startedAt}\nSecond: ${named(second)}, at ${second.startedAt}`,
    table([
      ['', 'First', 'Second'],
      ...changed.map((pair) => [pair[0].name, ...pair.map(tallyOf).map(fraction)]),
      [`${counted(pairs.length - changed.length, 'case')} did not change`],
      [],
      ...figures.map((key) => [key, before[key], after[key]]),
    ]),
    ...notes,
    isQuality ? verdictOf(pairs) : HARNESS_ONLY,
  ].join('\n\n');
}
