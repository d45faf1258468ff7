import { expect, test } from 'vitest';
import { decide, STATES } from '../../src/runs/states.ts';
import { fc } from '../support/properties.ts';

const reachable = (from, without) => {
  const found = new Set([from]);
  for (const state of found) for (const next of STATES[state].next) if (next !== without) found.add(next);
  return [...found];
};

test('every run can end, no coder runs without a decision, and no commit is published without a check', () => {
  for (const state of Object.keys(STATES)) expect(reachable(state)).toContain('done');
  expect(reachable('accepted', 'decided')).not.toContain('coding');
  expect(reachable('accepted', 'decided')).not.toContain('publishing');
  expect(reachable('approved', 'checking')).not.toContain('publishing');
  expect(reachable('kept', 'released')).toEqual(['kept']);
  expect(reachable('offering', 'chosen')).toEqual(['offering', 'offered']);
  expect(reachable('kept')).not.toContain('coding');
  for (const next of STATES.coding.next) expect(reachable(next)).not.toContain('coding');
});

test('a press approves only what is waiting, by an approver, for that exact order, in time', () => {
  const press = fc.record({
    approve: fc.boolean(),
    obstacle: fc.constantFrom(undefined, 'Not you.'),
    digest: fc.constantFrom('right', 'wrong'),
    at: fc.constantFrom(100, 101),
  });
  const change = { proposal: { digest: 'right', expiresAt: 100 } };
  return fc.assert(
    fc.property(fc.constantFrom(...Object.keys(STATES)), press, (is, verdict) => {
      const result = decide({ is, change, kept: { change, expiresAt: 100 } }, verdict);
      const valid = ['proposed', 'waiting', 'kept'].includes(is) && !verdict.obstacle && verdict.digest === 'right';
      expect(typeof result).toBe(valid ? 'object' : 'string');
      expect(result.decision?.verdict === 'approved').toBe(valid && verdict.approve && verdict.at === 100);
    }),
    { numRuns: 2000 },
  );
});
