import { expect, test } from 'vitest';
import { NO_USAGE } from '../../src/agent/usage.ts';
import { renderComparison } from '../../src/evals/comparison.ts';
import { renderReport } from '../../src/evals/report.ts';
import { mean, passRate, signFlipChance } from '../../src/evals/statistics.ts';
import { fc } from '../support/properties.ts';

const OUTCOMES = { '+': 'passed', '-': 'failed', '?': 'unscored' };
const times = (count, make) => Array.from({ length: count }, make);

/** A made-up run, with a mark for each trial of each case. */
const runOf = (...cases) => ({
  ...{ measures: 'quality', startedAt: 'noon', models: { front: 'a/b', curator: 'a/b' }, prompts: {}, repeats: 3 },
  cases: cases.map((marks, index) => ({
    name: `ours/${index}`,
    digest: 'same',
    trials: [...marks].map((mark) => ({
      ...{ outcome: OUTCOMES[mark], problem: 'Down.', failed: [], answer: '', calls: [], memory: [], turns: 2 },
      usage: { ...NO_USAGE, input: 1000, cost: 0.01 },
    })),
  })),
});

test("repeats that always agree add no certainty: the interval is Wilson's for the cases alone", () => {
  for (const scored of [1, 50]) {
    const { rate, low, high } = passRate(times(10, (_, index) => ({ passed: index < 8 ? scored : 0, scored })));
    expect([rate, low, high].map((value) => value.toFixed(3))).toEqual(['0.800', '0.490', '0.943']);
  }
});

test.each([[[0, 1, 1, 1]], [[0.1, 0.9, 0.95, 1]], [[0.7]]])(
  'with cases as hard as %j, the interval holds the truth and equal runs differ only by noise',
  async (chances) => {
    const draws = (await fc.sample(fc.noBias(fc.nat(9999)), { numRuns: 340_000, seed: 1 })).values();
    const random = () => draws.next().value / 10_000;
    const tally = (chance) => ({ passed: times(3, random).filter((draw) => draw < chance).length, scored: 3 });
    const suites = times(1000, () => times(34, () => chances[Math.floor(random() * chances.length)]));

    const intervals = suites.map((suite) => passRate(suite.map(tally)));
    const alarms = suites.map((suite) =>
      signFlipChance(suite.map((each) => (tally(each).passed - tally(each).passed) / 3)),
    );

    expect(intervals.filter(({ low, high }) => low <= mean(chances) && mean(chances) <= high).length).toBeGreaterThan(
      930,
    );
    expect(alarms.filter((chance) => chance < 0.05).length).toBeLessThan(50);
  },
);

test('the report leaves outages out of the pass rate', () => {
  const report = renderReport(runOf('++?', '---', '???'));
  expect(report).toMatch(/Pass rate +50% \(95% interval 9% to 91%, from 2 cases\)/);
  expect(report).toContain('4 trials not scored. Down.');
  expect(report).toMatch(/Cost +\$0.0900; \$0.0100 a trial/);
});

test('six cases that all improve are more than noise, and five are not, however often they run', () => {
  const [bad, good] = ['---', '+++'].map((marks) => runOf(...times(6, () => marks)));
  expect(renderComparison(bad, good)).toContain('better by 100.0 points, which is more than noise (p = 0.031');
  expect(renderComparison(good, bad)).toContain('worse by 100.0 points');
  const [before, after] = ['-', '+'].map((mark) => runOf(...times(5, () => mark.repeat(50))));
  expect(renderComparison(before, after)).toContain('within noise (p = 0.063');
});

test('a comparison leaves out what cannot be paired, and says so', () => {
  const second = runOf('+--', '???', '+++', '+++');
  second.cases[2].digest = 'edited';
  const comparison = renderComparison(runOf('+++', '+++', '---'), second);
  expect(comparison).toMatch(/ours\/0 +3\/3 +1\/3/);
  expect(comparison).toMatch(/not scored\): ours\/1.*changed\): ours\/2.*one run only\): ours\/3.*over 1 case\)/s);
  expect(() => renderComparison(runOf('?'), runOf('+'))).toThrow('no scored case in common');
});
