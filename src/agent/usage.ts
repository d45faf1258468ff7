import type { Usage } from '../../ports/run.ts';
import { counted, duration } from '../text.ts';

export const NO_USAGE: Usage = { input: 0, cacheRead: 0, cacheWrite: 0, output: 0, toolCalls: 0, cost: 0 };

export const addUsage = (a: Usage, b: Usage): Usage => ({
  input: a.input + b.input,
  cacheRead: a.cacheRead + b.cacheRead,
  cacheWrite: a.cacheWrite + b.cacheWrite,
  output: a.output + b.output,
  toolCalls: a.toolCalls + b.toolCalls,
  cost: a.cost === null || b.cost === null ? null : a.cost + b.cost,
});

const tokens = (count: number) => (count < 1000 ? String(count) : `${(count / 1000).toFixed(1)}k`);

function price({ cost, input }: Usage): string {
  // With no tokens counted, a provider failed or reported none, and neither proves that the call was free.
  if (cost === null || input === 0) return 'cost unknown';
  if (cost > 0 && cost < 0.0001) return 'under $0.0001';
  return `$${cost.toFixed(cost < 0.1 ? 4 : 2)}`;
}

export function footer(usage: Usage, ms: number): string {
  const cached = usage.cacheRead ? ` (${tokens(usage.cacheRead)} cached)` : '';
  const spent = `${tokens(usage.input)} tokens in${cached}, ${tokens(usage.output)} out`;
  return [spent, counted(usage.toolCalls, 'tool call'), duration(Math.max(ms, 0)), price(usage)].join(' · ');
}
