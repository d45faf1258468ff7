import { expect, onTestFinished, test } from 'vitest';
import { openSqlite, sqlQueue } from '../../adapters/sql/index.ts';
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

test('the queue runs each job to success once, in order within its lane, and never beyond its slots', async () => {
  const jobs = fc.array(fc.record({ lane: fc.constantFrom('a', 'b', 'c', 'd'), fails: fc.boolean() }), {
    minLength: 1,
    maxLength: 20,
  });
  await fc.assert(
    fc.asyncProperty(jobs, fc.integer({ min: 1, max: 3 }), async (planned, slots) => {
      let now = 0;
      // Each look at this clock is an hour later, so no backoff is waited out.
      const queue = sqlQueue(openSqlite(':memory:'), { now: () => (now += 3_600_000) }, { warn() {} });
      onTestFinished(() => queue.stop());
      for (const [index, { lane }] of [...planned.entries(), ...planned.entries()]) {
        await queue.add({ queue: 'q', key: String(index), lane, payload: String(index) });
      }
      const done = [];
      let running = 0;
      let most = 0;
      queue.work('q', slots, async (payload, attempt) => {
        most = Math.max(most, ++running);
        await new Promise(setImmediate);
        running--;
        if (planned[payload].fails && attempt === 1) throw new Error('Once');
        done.push(Number(payload));
      });
      await expect.poll(() => queue.depth()).toBe(0);
      const byLane = (indexes) => Object.groupBy(indexes, (index) => planned[index].lane);
      expect(byLane(done)).toEqual(byLane([...planned.keys()]));
      expect(most).toBeLessThanOrEqual(slots);
    }),
    { numRuns: 40 },
  );
});
