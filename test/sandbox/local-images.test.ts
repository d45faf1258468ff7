import { existsSync, readdirSync, readFileSync, utimesSync } from 'node:fs';
import { basename, join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { LIMITS, open } from './driver.ts';
import { plant, serve, tempFolder } from './host.ts';
import { local, onLinux, useLocalHost, useRegistry } from './local.ts';

useLocalHost();

const image = 'c0ffee';
const DAY_MS = 24 * 60 * 60 * 1000;

async function kept(command: string, settings: Parameters<typeof local>[0] = {}) {
  const home = tempFolder();
  const sandboxes = local({ home, ...settings });
  const first = await open(sandboxes);
  expect(await first.run(`set -e; ${command}`)).toMatchObject({ exitCode: 0, output: '' });
  await first.sandbox.keepAs(image);
  await first.sandbox.kill();
  const images = join(home, 'warm');
  const folder = join(images, readdirSync(images)[0] ?? '');
  await expect.poll(() => existsSync(join(folder, 'unsynced'))).toBe(false);
  return { home, sandboxes, images, folder };
}

function age(path: string, days: number): void {
  const then = new Date(Date.now() - days * DAY_MS);
  utimesSync(path, then, then);
}

describe.runIf(onLinux)('images', () => {
  test("keep git's index fresh wherever they are overlaid", async (context) => {
    const { sandboxes } = await kept('git init -q; echo a >file; git add file; git commit -qm Add');
    const { output } = await open(sandboxes, { image });
    if ((await output('stat -fc %T .')) !== 'overlayfs\n') context.skip();
    // This compares only what the index remembers of each file's inode.
    expect(await output('git diff-files --name-only; pwd')).toBe('/beavers/work\n');
  });

  test("let a checkout's folders be renamed, and keep their modes and dependencies", async () => {
    const { sandboxes } = await kept(
      'git init -q; mkdir -p old/in pkg/{src,node_modules/a}; chmod 750 pkg; touch old/in/file pkg/src/file; git add old pkg',
    );
    const { output } = await open(sandboxes, { image });
    expect(
      await output('git mv old new; git mv pkg/src pkg/lib; git ls-files; stat -c %a pkg; ls pkg/node_modules'),
    ).toBe('new/in/file\npkg/lib/file\n750\na\n');
  });

  test('do not count against the disk limit', async () => {
    const { home } = await kept('head -c 30000000 /dev/zero >big');
    const { run } = await open(local({ home, limits: { ...LIMITS, diskMb: 20 } }), { image });
    const churn = 'for _ in 1 2 3 4; do head -c 9000000 /dev/zero >new; sleep 0.3; rm new; sleep 0.3; done';
    expect(await run(churn)).toMatchObject({ exitCode: 0, output: '' });
  });

  test('are not kept while a service runs', async () => {
    const { sandbox } = await open(local());
    await sandbox.serve('sleep 600', '.');
    await expect(sandbox.keepAs(image)).rejects.toThrow('service is running');
  });

  test('lead nowhere when a link has replaced the workspace or a settings file', async () => {
    const host = tempFolder();
    const secret = plant(join(host, 'secret'));
    const { sandboxes } = await kept(`ln -sf ${host}/secret ~/.npmrc; cd ..; rmdir work; ln -s ${host} work`);
    const { sandbox } = await open(sandboxes, { image });
    await expect(sandbox.takeOut('secret', join(tempFolder(), 'copy'), 100)).rejects.toThrow('not a regular file');
    await expect(sandbox.putIn(import.meta.filename, 'secret')).rejects.toThrow('Cannot put');
    expect([readdirSync(host), readFileSync(join(host, 'secret'), 'utf8')]).toEqual([['secret'], secret]);
  });

  test('are not used after a registry or a toolchain has changed', async () => {
    const tools = tempFolder();
    plant(join(tools, 'cc'), '#!/bin/sh\necho 1');
    vi.stubEnv('PATH', `${tools}:${process.env.PATH}`);
    const { home, sandboxes } = await kept('true', { readable: [tools] });
    const isWarm = async (from = local({ home, readable: [tools] })) => (await open(from, { image })).sandbox.warm;
    expect(await isWarm()).toBe(true);

    plant(join(tools, 'cc'), '#!/bin/sh\necho 2.0');
    const { sandbox } = await open(sandboxes, { image });
    expect(sandbox.warm).toBe(false);
    await sandbox.keepAs(image);
    expect(await isWarm(sandboxes)).toBe(true);

    useRegistry((await serve('')).url);
    expect(await isWarm()).toBe(false);
  });

  test('are not used if the machine went down before they reached the disk', async () => {
    const { sandboxes, images, folder } = await kept('true');
    plant(join(folder, 'unsynced'), 'an earlier boot');
    expect((await open(sandboxes, { image })).sandbox.warm).toBe(false);
    expect(readdirSync(images)).toEqual([]);
  });

  test('are pruned when old or too many, but not while in use', async () => {
    const { sandboxes, images, folder } = await kept('echo kept >file');
    const { sandbox, output } = await open(sandboxes, { image });
    age(folder, 30);
    const others = (days: number[]) =>
      days.map((unused) => {
        plant(join(images, `unused-${unused}`, 'file'));
        age(join(images, `unused-${unused}`), unused);
        return `unused-${unused}`;
      });
    const recent = others([6]);
    others([8]);
    await sandboxes.reap();
    expect(readdirSync(images)).toEqual([basename(folder), ...recent]);
    expect(await output('cat file')).toBe('kept\n');

    const newest = others([1, 1.5, 2, 2.5, 3, 3.5, 4, 4.5]);
    await sandbox.kill();
    await sandboxes.reap();
    expect(readdirSync(images).sort()).toEqual(newest.sort());
  });
});
