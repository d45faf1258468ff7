import type { EvalRecord } from './record.ts';
import type { Tally } from './statistics.ts';

export const percent = (share: number): string => `${Math.round(share * 100)}%`;
export const whole = (count: number): string => Math.round(count).toLocaleString('en-US');
export const fraction = ({ passed, scored }: Tally): string => (scored > 0 ? `${passed}/${scored}` : '-');

export function dollars(cost: number | null): string {
  if (cost === null) return 'unknown';
  return cost > 0 && cost < 0.0001 ? 'under $0.0001' : `$${cost.toFixed(cost < 0.1 ? 4 : 2)}`;
}

export function table(rows: string[][]): string {
  const width = (column: number) => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  const widths = Array.from({ length: Math.max(0, ...rows.map((row) => row.length)) }, (_, column) => width(column));
  const line = (row: string[]) => row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join('  ');
  return rows.map((row) => line(row).trimEnd()).join('\n');
}

export function subjectOf({ models: { front, curator }, prompts }: EvalRecord): string {
  const overrides = Object.entries(prompts).map(([name, digest]) => `${name}.md (${digest})`);
  return [front, ...(curator === front ? [] : [`curator ${curator}`]), ...overrides].join(', ');
}
