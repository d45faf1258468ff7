import type { Check } from '../../../ports/forge-reader.ts';

export type CiVerdict = 'none' | 'running' | 'passed' | 'failed' | 'inconclusive';

const HARMLESS = ['skipped', 'neutral'];

/** A pass needs a check that passed, and none that was cancelled or went stale. */
export function ciVerdict(checks: Check[]): CiVerdict {
  const some = (outcome: Check['outcome']) => checks.some((check) => check.outcome === outcome);
  if (checks.length === 0) return 'none';
  if (some('pending')) return 'running';
  if (some('failed')) return 'failed';
  const clean = checks.every(({ outcome, state }) => outcome === 'passed' || HARMLESS.includes(state));
  return clean && some('passed') ? 'passed' : 'inconclusive';
}
