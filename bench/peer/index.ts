// Run in a network namespace with only loopback, so that neither contender can reach anything but the stand-ins.
import { percentile } from '../measure.ts';
import { beavers, openClaw } from './contenders.ts';
import { BURST, type Figures, round } from './round.ts';

const SLOTS = 4;
const FLOOR_MS = Math.ceil(BURST.mentions / SLOTS) * BURST.modelMs;
const ROWS: [name: string, figure: keyof Figures, unit: string, times: number][] = [
  ['Start to socket open', 'startMs', 'ms', 20],
  ['Idle memory, 15 s later', 'idleMb', 'MB', 8],
  ['First answer after a start', 'firstMs', 'ms', 10],
  ['Mention to model request', 'toModelMs', 'ms', 10],
  ['Mention to whole answer', 'toAnswerMs', 'ms', 6],
  ['First model request', 'bytes', 'bytes', 5],
  [`${BURST.mentions} mentions at once, with a ${BURST.modelMs} ms model`, 'burstMs', 'ms', 5],
  ['Peak memory in that burst', 'peakMb', 'MB', 7],
  ['Idle memory, 15 s after that burst', 'restingMb', 'MB', 8],
];

const [folder = '', rounds = '3'] = process.argv.slice(2);
const peer = openClaw(folder);
const [ours, theirs]: [Figures[], Figures[]] = [[], []];
for (let count = 0; count < Number(rounds); count++) {
  ours.push(await round(beavers));
  theirs.push(await round(peer));
}

const median = (all: Figures[], figure: keyof Figures) =>
  percentile(
    all.map((each) => each[figure]),
    0.5,
  );
const verdict = (met: boolean) => {
  if (!met) process.exitCode = 1;
  return met ? 'met' : 'MISSED';
};

console.log(`\n### Beside ${peer.name}: medians of ${rounds} rounds\n`);
console.log('| Measure | Beavers | OpenClaw | Times less | Target |\n| --- | --- | --- | --- | --- |');
for (const [name, figure, unit, times] of ROWS) {
  const [own, other] = [median(ours, figure), median(theirs, figure)];
  console.log(
    `| ${name} | ${own.toFixed(0)} ${unit} | ${other.toFixed(0)} ${unit} | ${(other / own).toFixed(1)} | ${times}: ${verdict(other / own >= times)} |`,
  );
}
const over = (median(ours, 'burstMs') / FLOOR_MS - 1) * 100;
console.log(
  `\nThe burst is ${over.toFixed(0)}% above the floor of ${FLOOR_MS} ms. Within 15%: ${verdict(over <= 15)}.`,
);
