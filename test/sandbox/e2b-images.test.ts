import { readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { open } from './driver.ts';
import { refuse, useE2B } from './e2b-fixture.ts';
import { tempFolder } from './host.ts';
import { onLinux, useLocalHost } from './local.ts';

useLocalHost();

function lastUsed(home: string, snapshot = '', daysAgo: number) {
  const time = new Date(Date.now() - daysAgo * 86_400_000);
  utimesSync(join(home, 'e2b/images', snapshot), time, time);
}

describe.runIf(onLinux)('images on E2B', () => {
  test('need no running sandbox, and are found again only with the same home, template and hosts', async () => {
    const { e2b, adapter } = await useE2B();
    const home = tempFolder();
    const { sandbox, run } = await open(adapter({ home }));
    await run('touch kept "$TMPDIR/lost"');
    await sandbox.keepAs('a');
    await sandbox.kill();
    expect([e2b.sandboxes.length, e2b.snapshots.length]).toEqual([0, 1]);

    const again = await open(adapter({ home }), { image: 'a' });
    expect([again.sandbox.warm, await again.output('ls; ls "$TMPDIR"')]).toEqual([true, 'kept\n']);
    for (const other of [{}, { home, template: 'base' }, { home, hosts: ['listed.test'] }]) {
      expect((await open(adapter(other), { image: 'a' })).sandbox.warm).toBe(false);
    }
  });

  test('give way to the template once deleted', async () => {
    const { e2b, adapter } = await useE2B();
    const sandboxes = adapter();
    const first = await open(sandboxes);
    await first.run('touch kept');
    await first.sandbox.keepAs('a');
    e2b.deleteSnapshot(e2b.snapshots[0] ?? '');
    const { sandbox, output } = await open(sandboxes, { image: 'a' });
    expect([sandbox.warm, await output('ls; git config user.name')]).toEqual([false, 'Beavers\n']);
  });

  test('are never used when E2B reported a failure, and their sandbox ends, since the snapshot may still be taken', async () => {
    const { e2b, adapter } = await useE2B();
    const sandboxes = adapter();
    const { sandbox } = await open(sandboxes);
    e2b.intercept(({ phase, path }) =>
      phase === 'after' && path.endsWith('/snapshots') ? refuse(504, 'timeout') : undefined,
    );
    await expect(sandbox.keepAs('a')).rejects.toThrow();
    expect([e2b.sandboxes.length, e2b.snapshots.length > 0]).toEqual([0, true]);
    expect((await open(sandboxes, { image: 'a' })).sandbox.warm).toBe(false);
  });

  test('are not kept with a service in them', async () => {
    const { e2b, adapter } = await useE2B();
    const { sandbox } = await open(adapter());
    await sandbox.serve('sleep 600', '.');
    await expect(sandbox.keepAs('a')).rejects.toThrow('a service is running');
    expect(e2b.snapshots).toEqual([]);
  });

  test("are pruned to the eight last used, and another installation's are left", async () => {
    const { e2b, adapter } = await useE2B({ pageSize: 3 });
    await (await open(adapter())).sandbox.keepAs('0');
    const home = tempFolder();
    const sandboxes = adapter({ home });
    const { sandbox } = await open(sandboxes);
    for (const image of '0123456789') await sandbox.keepAs(image);
    const [foreign, ...ours] = e2b.snapshots;
    for (const [index, name] of ours.entries()) lastUsed(home, name, 2 - index / 10);
    await (await open(sandboxes, { image: '0' })).sandbox.kill();
    await sandboxes.reap();
    expect(e2b.snapshots).toEqual([foreign, ours[0], ...ours.slice(3)]);
  });

  test('are pruned after seven days unused, once no sandbox runs from them', async () => {
    const { e2b, adapter } = await useE2B();
    const home = tempFolder();
    const sandboxes = adapter({ home });
    const { sandbox } = await open(sandboxes);
    for (const image of 'abc') await sandbox.keepAs(image);
    const user = await open(sandboxes, { image: 'c' });
    const [fresh, old, inUse] = e2b.snapshots;
    lastUsed(home, fresh, 6);
    for (const name of [old, inUse]) lastUsed(home, name, 8);
    await sandboxes.reap();
    expect(e2b.snapshots).toEqual([fresh, inUse]);
    await user.sandbox.kill();
    await sandboxes.reap();
    expect([e2b.snapshots, readdirSync(join(home, 'e2b/images'))]).toEqual([[fresh], [fresh]]);
  });
});
