import { renderComparison } from '../../evals/comparison.ts';
import { readRecord } from '../../evals/record.ts';
import { sanitise } from '../../secrets/sanitise.ts';

export function compare(first: string, second: string): number {
  process.stdout.write(`${sanitise(renderComparison(readRecord(first), readRecord(second)))}\n`);
  return 0;
}
