import { expect, test } from 'vitest';
import { changeScript, setUp } from '../support/beavers.ts';
import { clockOf } from '../support/clock.ts';
import { hasPostgres, replicasOf, usePostgres } from '../support/postgres.ts';
import { PAGES, serveDashboard } from './rig.ts';

const newDatabase = usePostgres();

test.skipIf(!hasPostgres)('on PostgreSQL, links, sessions and every page work on any replica', async () => {
  const t = await setUp(changeScript());
  const clock = clockOf(t);
  const replicas = replicasOf(t, await newDatabase());
  const [one, other] = await Promise.all(
    [0, 1].map((index) => serveDashboard({ ...t, serve: () => replicas.start(index) })),
  );
  const link = await one.link();
  const cookie = (await other.exchange(link)).headers.get('set-cookie').split(';')[0];
  expect((await one.exchange(link)).status).toBe(401);

  const { ts, press } = await t.propose();
  await expect.poll(() => one.read('/approvals')).toContain('Make the threshold inclusive');
  await press('Approve');
  await t.titled(ts, 'Receipt');
  await expect.poll(() => other.read('?text=SHIPPING')).toMatch(/Please fix shipping\. Published/);
  await replicas.settled();
  for (const path of PAGES) expect([path, (await one.request(path, { cookie })).status]).toEqual([path, 200]);
  expect(await one.read(/\/runs\/[\w-]+/.exec(await one.source(''))[0])).toContain('Receipt: published');
  expect(await one.read(`/audit?person=${t.requester}&text=commit`)).toMatch(/Published.* bash /);
  expect(await one.read(`/audit?person=${t.owner}`)).toContain('Approved');

  clock.advance(3_600_000);
  for (const { read } of [one, other, one])
    await expect.poll(() => read('/cost')).toContain(`Model calls ${t.model.requests.length} `);
  expect((await t.cli(['dashboard', '--sign-out-all'])).stdout).toContain('Ended 3 sessions');
  expect((await other.request('', { cookie })).status).toBe(401);
});
