import type { ModelSpend } from '../ports/dashboard.ts';
import type { RunEvent } from '../ports/run-event.ts';

export type Spend = Omit<ModelSpend, 'model'>;

const NOTHING: Spend = { calls: 0, cost: 0, unpriced: 0, input: 0, output: 0 };

export const total = (parts: Spend[]): Spend =>
  parts.reduce(
    (sum, part) => ({
      calls: sum.calls + part.calls,
      cost: sum.cost + part.cost,
      unpriced: sum.unpriced + part.unpriced,
      input: sum.input + part.input,
      output: sum.output + part.output,
    }),
    NOTHING,
  );

export function spendOf(event: RunEvent): Spend {
  if (event.type !== 'turn') return NOTHING;
  const { input, output } = event.tokens;
  // A provider that reported no tokens has not shown that the call was free.
  return { calls: 1, cost: event.cost ?? 0, unpriced: Number(event.cost === null || input === 0), input, output };
}

export function addTurn(models: ModelSpend[], event: RunEvent): void {
  if (event.type !== 'turn') return;
  const known = models.find(({ model }) => model === event.model);
  if (known) Object.assign(known, total([known, spendOf(event)]));
  else models.push({ model: event.model, ...spendOf(event) });
}

function dollars(cost: number): string {
  if (cost > 0 && cost < 0.0001) return 'under $0.0001';
  return `$${cost.toFixed(cost > 0 && cost < 0.1 ? 4 : 2)}`;
}

export function price({ calls, cost, unpriced }: Spend): string {
  if (calls === 0) return '–';
  if (unpriced === 0) return dollars(cost);
  return cost > 0 ? `${dollars(cost)} + unknown` : 'unknown';
}
