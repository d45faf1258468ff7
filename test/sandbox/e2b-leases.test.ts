import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import type { E2BSettings } from '../../adapters/e2b/settings.ts';
import { open } from './driver.ts';
import { isCreate, refuse, type StandIn, settingsFor, useE2B } from './e2b-fixture.ts';
import { tempFolder } from './host.ts';
import { onLinux, useLocalHost } from './local.ts';

useLocalHost();

const OWNER = `
  const { e2bSandboxes } = await import('${new URL('../../adapters/e2b/index.ts', import.meta.url)}');
  const { sqliteLocks } = await import('${new URL('../../adapters/sql/locks.ts', import.meta.url)}');
  const settings = JSON.parse(process.argv[1]);
  await e2bSandboxes({ ...settings, locks: sqliteLocks(settings.home + '/locks') }).start({ lifetimeMs: 600_000 });
  console.log('started');
  process.stdin.resume();`;

/** Another Beavers, with one sandbox. */
async function startOwner(e2b: StandIn, settings: Partial<E2BSettings>) {
  const args = ['--input-type=module', '-e', OWNER, JSON.stringify(settingsFor(e2b, settings))];
  const owner = spawn(process.execPath, args, { stdio: ['pipe', 'pipe', 'inherit'] });
  const exited = once(owner, 'exit');
  const kill = async () => void (owner.kill('SIGKILL') && (await exited));
  onTestFinished(kill);
  await once(owner.stdout, 'data');
  return { pid: owner.pid, kill };
}

const owners = (e2b: StandIn) => e2b.sandboxes.map(({ metadata }) => Number(metadata.process));

describe.runIf(onLinux)('leases on E2B', () => {
  test('are short, and never longer than the lifetime', async () => {
    const { e2b, adapter } = await useE2B();
    const sandboxes = adapter();
    await open(sandboxes, { lifetimeMs: 2 * 3_600_000 });
    await open(sandboxes, { lifetimeMs: 60_000 });
    const [long, short] = e2b.sandboxes.map(({ endAt }) => endAt.getTime() - Date.now());
    expect(long).toBeLessThanOrEqual(120_000);
    expect(short).toBeLessThanOrEqual(60_000);
  });

  test('are renewed while Beavers lives, past a failure, and run out once it is killed', async () => {
    const { e2b } = await useE2B();
    const renewals = () => e2b.requests.filter(({ path }) => path.endsWith('/timeout'));
    e2b.intercept(({ path }) => path.endsWith('/timeout') && renewals().length === 1 && refuse(500, 'Oops'));
    const owner = await startOwner(e2b, { leaseMs: 4000 });
    await expect.poll(() => renewals().filter(({ status }) => status === 204).length).toBeGreaterThan(4);
    expect(owners(e2b)).toEqual([owner.pid]);
    await owner.kill();
    await expect.poll(() => e2b.sandboxes).toEqual([]);
  });

  test("are reaped when their process is dead, but not a live one's or another installation's", async () => {
    const { e2b, adapter } = await useE2B({ pageSize: 2 });
    const home = tempFolder();
    const replaced = await startOwner(e2b, { home });
    const [dead, live, foreign] = [
      await startOwner(e2b, { home }),
      await startOwner(e2b, { home }),
      await startOwner(e2b, {}),
    ];
    await Promise.all([replaced, dead, foreign].map(({ kill }) => kill()));
    const sandboxes = adapter({ home });
    // This takes the lock that the first owner had.
    await open(sandboxes);
    await sandboxes.reap();
    expect(owners(e2b)).toEqual([live.pid, foreign.pid, process.pid]);
  });

  test('are reaped past their lifetime although their process lives', async () => {
    const { e2b, adapter } = await useE2B();
    const sandboxes = adapter();
    await open(sandboxes);
    Object.assign(e2b.sandboxes[0]?.metadata ?? {}, { expires: new Date(Date.now() - 1).toISOString() });
    await sandboxes.reap();
    expect(e2b.sandboxes).toEqual([]);
  });

  test('are not reaped from a copy of the home', async () => {
    const { e2b, adapter } = await useE2B();
    const [home, copy] = [tempFolder(), tempFolder()];
    await open(adapter({ home }));
    cpSync(join(home, 'e2b'), join(copy, 'e2b'), { recursive: true });
    await adapter({ home: copy }).reap();
    expect(e2b.sandboxes).toHaveLength(1);
  });

  test('cover a create whose reply was lost, and a kill that failed', async () => {
    const { e2b, adapter } = await useE2B();
    const sandboxes = adapter();
    const { sandbox } = await open(sandboxes);
    const restore = e2b.intercept((request) => {
      if (request.method === 'DELETE') return refuse(500, 'Oops');
      return isCreate(request) && request.phase === 'after' && Response.error();
    });
    await expect(open(sandboxes)).rejects.toThrow('E2B could not start a sandbox');
    await sandbox.kill();
    restore();
    expect(e2b.sandboxes).toHaveLength(2);
    await sandboxes.reap();
    expect(e2b.sandboxes).toEqual([]);
  });

  test("make one sandbox when a gateway loses the create's reply", async () => {
    const { e2b, adapter } = await useE2B();
    e2b.intercept(({ phase }) => phase === 'after' && e2b.requests.length === 1 && refuse(504, 'Gateway timeout'));
    expect(await (await open(adapter())).output('echo alive')).toBe('alive\n');
    expect(e2b.requests.filter(isCreate).map(({ status }) => status)).toEqual([504, 201]);
    expect(e2b.sandboxes).toHaveLength(1);
  });
});
