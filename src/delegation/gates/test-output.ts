import { sanitise } from '../../secrets/sanitise.ts';

const SUMMARY_LINES = 40;
// Colours included. No summary is longer, and the patterns are slow on a long line.
const LINE_CHARACTERS = 600;
// Those of pytest, Jest and Vitest, Mocha, Node, Cargo and Maven.
const SKIPPED = [
  /\b(\d+) skipped\b.* in [\d.]+s/,
  /^\s*Tests:? .*?\b(\d+) skipped/,
  /^\s*(\d+) pending$/,
  /^[#ℹ] skipped (\d+)$/,
  /^test result: .*; (\d+) ignored/,
  /Tests run: .*Skipped: (\d+)$/,
];

/** A suite that lacks its database often skips itself and passes. Only a number is taken, since a coder can print anything. */
export function testsSkippedIn(output: string): number {
  const lines = output.split('\n').slice(-SUMMARY_LINES);
  const counts = lines
    .map((line) => sanitise(line.slice(0, LINE_CHARACTERS)).trimEnd())
    .flatMap((line) => SKIPPED.map((summary) => Number(summary.exec(line)?.[1] ?? 0)));
  return Math.min(Math.max(0, ...counts), 1_000_000);
}
