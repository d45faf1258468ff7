import { clip, counted } from '../text.ts';
import { dollars, fraction, percent, subjectOf, table, whole } from './figures.ts';
import type { CaseRecord, EvalRecord, Trial } from './record.ts';
import { HARNESS_ONLY, isScored, passRateOf, spendOf, tallyOf, trialsOf } from './summary.ts';

const ANSWER_CHARACTERS = 800;

const indented = (prefix: string, text: string) => text.split('\n').map((line) => `  ${prefix}${line}`.trimEnd());

function failureOf({ name, trials }: CaseRecord): string[] {
  const failures = trials.filter(({ outcome }) => outcome === 'failed');
  const [first] = failures;
  if (!first) return [];
  const reasons = Map.groupBy(
    failures.flatMap(({ failed }) => failed),
    ({ check, why }) => `${check}: ${why}`,
  );
  const lines = [
    `${name} failed ${failures.length} of ${counted(tallyOf({ trials }).scored, 'time')}`,
    ...[...reasons].map(([reason, { length }]) => `  ${reason}${failures.length > 1 ? ` (${length}×)` : ''}`),
    ...indented('> ', clip(first.answer, ANSWER_CHARACTERS)),
    `  Tools: ${first.calls.join(', ') || 'none'}`,
    ...(first.order ? indented('Order: ', first.order) : []),
    ...first.memory.flatMap((line) => indented('Memory: ', line)),
  ];
  return [lines.join('\n')];
}

function rateText(cases: CaseRecord[]): string {
  const found = passRateOf(cases);
  if (!found) return 'none, since no trial was scored';
  const { rate, low, high } = found;
  return `${percent(rate)} (95% interval ${percent(low)} to ${percent(high)}, from ${counted(found.cases, 'case')})`;
}

function rateRows({ cases }: EvalRecord): string[][] {
  const groups = [...Map.groupBy(cases, ({ name }) => name.split('/')[0])];
  const byGroup = groups.length > 1 ? groups.map(([group, members]) => [`  ${group}`, rateText(members)]) : [];
  return [['Pass rate', rateText(cases)], ...byGroup];
}

function spendRows(trials: Trial[]): string[][] {
  const { input, cacheRead, output, cost, turns } = spendOf(trials);
  const count = Math.max(trials.length, 1);
  const tokens = `${whole(input)} in (${whole(cacheRead)} cached), ${whole(output)} out`;
  return [
    ['Tokens', input > 0 ? `${tokens}; ${whole((input + output) / count)} a trial` : 'none reported'],
    ['Turns', `${whole(turns)}; ${(turns / count).toFixed(1)} a trial`],
    ['Cost', cost === null ? dollars(cost) : `${dollars(cost)}; ${dollars(cost / count)} a trial`],
  ];
}

function outagesOf(trials: Trial[]): string[] {
  const byProblem = Map.groupBy(
    trials.filter((trial) => !isScored(trial)),
    ({ problem }) => problem,
  );
  return [...byProblem].map(([problem, { length }]) => `${counted(length, 'trial')} not scored. ${problem}`);
}

/** The failures first and the totals last, where a terminal leaves the eye. */
export function renderReport(record: EvalRecord): string {
  const { cases, measures, stopped } = record;
  const trials = trialsOf(cases);
  const { passed, scored } = tallyOf({ trials });
  const label = measures === 'quality' ? [] : [HARNESS_ONLY];
  return [
    ...label,
    ...cases.flatMap(failureOf),
    table([['Case', 'Passed'], ...cases.map((each) => [each.name, fraction(tallyOf(each))])]),
    table([
      ['Model', subjectOf(record)],
      ['Trials', `${passed} passed, ${scored - passed} failed, ${trials.length - scored} not scored`],
      ...(measures === 'quality' ? rateRows(record) : []),
      ...spendRows(trials),
    ]),
    ...outagesOf(trials),
    ...(stopped
      ? [`Stopped after ${trials.length} of ${counted(cases.length * record.repeats, 'trial')}. ${stopped}`]
      : []),
    ...label,
  ].join('\n\n');
}
