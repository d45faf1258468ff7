import { expect, test, vi } from 'vitest';
import { meterFor } from '../../src/spend/caps.ts';
import { budgetSettings } from '../../src/spend/settings.ts';

const costing = (cost) => ({ tokens: { input: 1, output: 1 }, cost });

test('calls that wait for room under a cap, and wake together, do not refuse each other', async () => {
  const totals = new Map();
  const add = async (accounts, { microdollars }) => {
    for (const account of accounts) totals.set(account, (totals.get(account) ?? 0) + microdollars);
    return new Map(accounts.map((account) => [account, { microdollars: totals.get(account), tokens: 0 }]));
  };
  const onDayCap = vi.fn(async () => {});
  const parts = { store: { add }, budget: budgetSettings.parse({ day_dollars: 1 }), clock: Date, onDayCap };
  const meter = (id) => meterFor(parts, { id, trigger: { actor: id }, state: { is: 'answering' } });
  await meter('earlier').charge(costing(0.7));
  const reply = { longest: costing(0.24), signal: new AbortController().signal };
  const call = async (id) => (await meter(id).admit(costing(0.15), reply))(costing(0.03));
  await Promise.all(['a', 'b', 'c', 'd'].map(call));
  expect([[...totals].find(([account]) => account.startsWith('day'))[1], onDayCap.mock.calls]).toEqual([820_000, []]);
});
