import { addUsage, NO_USAGE } from '../agent/usage.ts';
import type { CaseRecord, EvalRecord, Trial } from './record.ts';
import { passRate, sum, type Tally } from './statistics.ts';

export const HARNESS_ONLY = 'The model is SCRIPTED. This is a check of the harness only, and says nothing of quality.';

export const isScored = ({ outcome }: Trial): boolean => outcome !== 'unscored';
export const trialsOf = (cases: CaseRecord[]): Trial[] => cases.flatMap(({ trials }) => trials);

export const tallyOf = ({ trials }: Pick<CaseRecord, 'trials'>): Tally => ({
  passed: trials.filter(({ outcome }) => outcome === 'passed').length,
  scored: trials.filter(isScored).length,
});

/** Undefined when no trial was scored. */
export function passRateOf(cases: CaseRecord[]) {
  const tallies = cases.map(tallyOf).filter(({ scored }) => scored > 0);
  return tallies.length > 0 ? { ...passRate(tallies), cases: tallies.length } : undefined;
}

export function spendOf(trials: Trial[]) {
  const usage = trials.map((trial) => trial.usage).reduce(addUsage, NO_USAGE);
  return { ...usage, cost: usage.input > 0 ? usage.cost : null, turns: sum(trials.map(({ turns }) => turns)) };
}

/** For programs that read a saved run. A scripted model gets no pass rate that one could take for a score. */
export function summaryOf({ measures, cases }: EvalRecord) {
  const trials = trialsOf(cases);
  const passRate = (measures === 'quality' && passRateOf(cases)) || null;
  return { passRate, trials: trials.length, ...tallyOf({ trials }), ...spendOf(trials) };
}
