import { expect, test } from 'vitest';
import { changeScript, setUp } from '../support/beavers.ts';

test('a decision that is stored just as the disk fills is carried out once there is room, with no restart', async () => {
  const t = await setUp(changeScript());
  await t.serve();
  const { ts, press } = await t.propose();
  await t.settled(0);
  t.query("create trigger full before insert on jobs begin select raise(fail, 'disk is full'); end");
  press('Reject').catch(() => {});
  await expect.poll(() => t.query("select id from runs where state_name = 'decided'")).toHaveLength(1);

  t.query('drop trigger full');
  await t.settled();
  expect([t.buttons(ts), t.replies(ts).at(-1).text]).toEqual([[], expect.stringContaining('Rejected')]);
});
