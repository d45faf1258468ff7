import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { Command } from 'commander';
import { z } from 'zod';
import { BIN, heading, report, run, timed } from './measure.ts';

const EXCERPT_BYTES = 4096;
const TARGET_SHARE = 0.9;
const LOG_BYTES = 100_000_000;
const RUNS = 3;
const FAILURE = '--- FAIL: TestTotal (0.01s)\n    cart_test.go:12: got 49, want 50';
const STAMP = '2026-03-01T10:00:00.1234567Z';
const SHAPES = {
  'ordinary lines': `${STAMP} \x1b[32mok\x1b[0m  \texample.com/shop/internal/cart\t0.025s\r\n`,
  'error lines': `${STAMP} Error: connection refused, and the request failed\n`,
  'one line': 'word ',
  'short lines': 'x\n',
  'blank lines': '\n',
  'colour codes': `${'\x1b[31;1m\x1b[0m'.repeat(20)}\n`,
  'progress bars': `${'█░ 42%\r'.repeat(200)}\n`,
};
const PRINT_PEAK_MEMORY = `data:text/javascript,process.on('exit', () => console.log(process.resourceUsage().maxRSS))`;

const labelsSchema = z.array(z.object({ file: z.string(), expected: z.array(z.string()) }));

const comparable = (text: string) =>
  stripVTControlCharacters(text)
    .replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, '')
    .replace(/\s/g, '');
const holds = (excerpt: string, lines: string[]) =>
  lines.every((line) => comparable(excerpt).includes(comparable(line)));

async function benchLabelled(folder: string): Promise<void> {
  const logs = labelsSchema.parse(JSON.parse(readFileSync(join(folder, 'expected.json'), 'utf8')));
  const output = await run(process.execPath, [BIN, 'excerpt', '--json', ...logs.map(({ file }) => join(folder, file))]);
  const excerpts = output.split('\n', logs.length).map((line): string => JSON.parse(line).excerpt);
  const missed = logs.filter(({ expected }, index) => {
    const excerpt = excerpts[index] ?? '';
    return Buffer.byteLength(excerpt) > EXCERPT_BYTES || !holds(excerpt, expected);
  });
  const inTail = logs.filter(({ file, expected }) =>
    holds(readFileSync(join(folder, file)).subarray(-EXCERPT_BYTES).toString(), expected),
  );
  const held = logs.length - missed.length;
  const met = held >= TARGET_SHARE * logs.length;
  const share = (count: number) => `${count} of ${logs.length} (${Math.round((100 * count) / logs.length)}%)`;
  heading('Labelled logs');
  console.log(
    `| Failure held | ${share(held)} | last 4 KB: ${share(inTail.length)} | 90%: ${met ? 'met' : 'MISSED'} |`,
  );
  if (missed.length > 0) console.log(`\nMissed: ${missed.map(({ file }) => file).join(', ')}`);
  if (!met) process.exitCode = 1;
}

/** The failure is in the middle, so that a command which read only one end would be found out. */
function* generated(unit: string): Generator<string> {
  const piece = unit.repeat(Math.ceil(LOG_BYTES / 100 / Buffer.byteLength(unit)));
  for (let count = 0; count < 100; count++) yield count === 50 ? `\n${FAILURE}\n${piece}` : piece;
}

async function benchHuge(file: string, shape: string, unit: string): Promise<void> {
  await writeFile(file, generated(unit));
  const times: number[] = [];
  const baseline: number[] = [];
  const peaks: number[] = [];
  for (let count = 0; count < RUNS; count++) {
    const started = performance.now();
    const output = await run(process.execPath, ['--import', PRINT_PEAK_MEMORY, BIN, 'excerpt', file]);
    times.push(performance.now() - started);
    if (!output.includes(FAILURE)) throw new Error(`The failure among ${shape} was missed:\n${output}`);
    peaks.push((Number(output.trimEnd().split('\n').at(-1)) * 1024) / 1e6);
    baseline.push(await timed(() => run('wc', ['-l', file])));
  }
  report(`${shape}: time`, { values: times, baseline: ['wc -l', baseline], target: { under: 3000, at: 1 } });
  report(`${shape}: peak memory`, { values: peaks, unit: 'MB', target: { under: 150, at: 1 } });
}

const command = new Command('node bench/excerpt.ts')
  .description('Measures `beavers excerpt` from outside. Exits with 1 if a target is missed.')
  .argument('[folder]', 'logs, with an expected.json of [{"file", "expected": [the lines that show the failure]}]')
  .option('--no-huge', 'leave out the generated logs of 100 MB')
  .parse();

const [folder] = command.args;
if (folder) await benchLabelled(folder);
if (command.opts().huge) {
  const scratch = mkdtempSync(join(tmpdir(), 'beavers-bench-'));
  try {
    heading('Logs of 100 MB');
    for (const [shape, unit] of Object.entries(SHAPES)) await benchHuge(join(scratch, 'huge.log'), shape, unit);
  } finally {
    rmSync(scratch, { recursive: true });
  }
}
