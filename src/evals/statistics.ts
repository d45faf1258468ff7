export interface Tally {
  passed: number;
  scored: number;
}

const Z = 1.96;
// Differences are counted in these parts of a whole, so that equal sums are equal.
const PARTS = 600;

export const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);
export const mean = (values: number[]): number => sum(values) / values.length;
export const rateOf = ({ passed, scored }: Tally): number => passed / scored;

/**
 * The mean of the cases' rates, with a 95% Wilson interval. Repeats of a case tend to agree, so the sample's size is
 * worked out from the spread between cases, and lies between the number of cases and the number of trials.
 */
export function passRate(tallies: Tally[]): { rate: number; low: number; high: number } {
  const rates = tallies.map(rateOf);
  const [cases, rate] = [rates.length, mean(rates)];
  const widest = rate * (1 - rate);
  // Two further cases of the widest spread, since a few cases can agree by luck.
  const spread = (sum(rates.map((each) => (each - rate) ** 2)) + 2 * widest) / (cases + 1);
  const trials = sum(tallies.map(({ scored }) => scored));
  const size = widest === 0 ? cases : Math.min(trials, Math.max(cases, (cases * widest) / spread));
  const centre = (rate + Z ** 2 / (2 * size)) / (1 + Z ** 2 / size);
  const half = (Z * Math.sqrt(widest / size + Z ** 2 / (4 * size ** 2))) / (1 + Z ** 2 / size);
  return { rate, low: Math.max(0, Math.min(rate, centre - half)), high: Math.min(1, Math.max(rate, centre + half)) };
}

/** The exact, two-sided chance of a total this far from zero, were each case's difference as likely to go either way. */
export function signFlipChance(differences: number[]): number {
  const steps = differences.map((difference) => Math.sign(difference) * Math.round(Math.abs(difference) * PARTS));
  let chances = new Map([[0, 1]]);
  for (const step of steps.filter(Boolean)) {
    const next = new Map<number, number>();
    for (const [total, chance] of chances) {
      for (const reached of [total + step, total - step]) next.set(reached, (next.get(reached) ?? 0) + chance / 2);
    }
    chances = next;
  }
  const observed = Math.abs(sum(steps));
  return Math.min(1, sum([...chances].flatMap(([total, chance]) => (Math.abs(total) >= observed ? chance : []))));
}
