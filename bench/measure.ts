import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';

export const BIN = join(import.meta.dirname, '../bin/beavers.js');

export const percentile = (values: number[], share: number): number =>
  values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1] ?? Number.NaN;

export async function timed(work: () => Promise<unknown>): Promise<number> {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

export async function timeEach<T>(items: T[], work: (item: T) => Promise<unknown>): Promise<number[]> {
  const times: number[] = [];
  for (const item of items) times.push(await timed(() => work(item)));
  return times;
}

/** A failed command must not pass for a fast one. `git grep` exits with 1 when nothing matches. */
export async function run(command: string, args: string[], options: { cwd?: string; env?: NodeJS.ProcessEnv } = {}) {
  const child = spawn(command, args, { ...options, stdio: ['ignore', 'pipe', 'inherit'] });
  const [output, [code]] = await Promise.all([text(child.stdout), once(child, 'close')]);
  if (code !== 0 && !(args[0] === 'grep' && code === 1))
    throw new Error(`${command} ${args.join(' ')} failed:\n${output}`);
  return output;
}

const figure = (value: number) => value.toFixed(value < 10 ? 1 : 0);
const cell = (values: number[], unit: string) =>
  values.length === 1
    ? `${figure(percentile(values, 1))} ${unit}`
    : `${figure(percentile(values, 0.5))} / ${figure(percentile(values, 0.95))} ${unit}`;

export function heading(title: string): void {
  console.log(`\n### ${title}\n\n| Measure | Beavers (median / p95) | Baseline | Target |\n| --- | --- | --- | --- |`);
}

interface Row {
  values: number[];
  unit?: string;
  baseline?: [name: string, values: number[]];
  /** The share of the values, such as 0.95, that must be under the limit. */
  target?: { under: number; at: number };
}

export function report(name: string, { values, unit = 'ms', baseline, target }: Row): void {
  const met = target && percentile(values, target.at) < target.under;
  const goal = target
    ? `${target.at < 1 ? `p${target.at * 100} ` : ''}under ${target.under}: ${met ? 'met' : 'MISSED'}`
    : '';
  console.log(
    `| ${name} | ${cell(values, unit)} | ${baseline ? `${baseline[0]}: ${cell(baseline[1], unit)}` : ''} | ${goal} |`,
  );
  if (target && !met) process.exitCode = 1;
}
