import { randomUUID } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { E2B } from '@e2b/code-interpreter';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { node } from './driver.ts';
import { settingsFor, useE2B } from './e2b-fixture.ts';
import { processesWith, serve, tempFolder } from './host.ts';
import { onLinux } from './local.ts';

afterEach(() => vi.unstubAllEnvs());

async function useSdk(options?: Parameters<typeof useE2B>[0]) {
  const { e2b } = await useE2B(options);
  const { apiKey, apiUrl, sandboxUrl } = settingsFor(e2b);
  return { e2b, sandboxUrl, api: new E2B({ apiKey, apiUrl, sandboxUrl }).Sandbox };
}

describe.runIf(onLinux)('the E2B stand-in', () => {
  test('runs commands as the user, and lets a background process last until it is closed', async () => {
    const folder = tempFolder();
    vi.stubEnv('TMPDIR', folder);
    const { e2b, api } = await useSdk();
    const vm = await api.create();
    const name = randomUUID();
    expect((await vm.commands.run(`(exec -a ${name} sleep 600) &>/dev/null & id -un; pwd`)).stdout).toBe(
      'user\n/home/user\n',
    );
    await expect(vm.commands.run('echo no >&2; exit 3')).rejects.toMatchObject({ exitCode: 3, stderr: 'no\n' });
    await expect(vm.commands.run('sleep 600', { timeoutMs: 200 })).rejects.toMatchObject({ name: 'TimeoutError' });
    await vm.createSnapshot();
    expect(processesWith(name)).toHaveLength(1);
    await e2b.close();
    expect(processesWith(name)).toEqual([]);
    expect(readdirSync(folder).filter((entry) => entry.startsWith('e2b-'))).toEqual([]);
  });

  test('wants the access token, and answers 404 and 502 for a dead sandbox', async () => {
    const { api, sandboxUrl } = await useSdk();
    const vm = await api.create();
    const headers = { 'e2b-sandbox-id': vm.sandboxId, 'e2b-sandbox-port': '49983' };
    expect((await fetch(`${sandboxUrl}/files?path=/etc/hosts`, { headers })).status).toBe(401);
    expect([await vm.isRunning(), await vm.kill(), await vm.isRunning(), await vm.kill()]).toEqual([
      true,
      true,
      false,
      false,
    ]);
  });

  test('refuses too long a life, and names that are allowed while nothing is denied', async () => {
    const { api } = await useSdk();
    await expect(api.create({ timeoutMs: 3_601_000 })).rejects.toThrow('400: Timeout cannot be greater than 1 hours');
    await expect(api.create({ network: { allowOut: ['site.test'] } })).rejects.toThrow('ALL_TRAFFIC');
  });

  test("is open unless told otherwise, whatever a snapshot's source was told", async () => {
    const { api } = await useSdk({ sites: { 'site.test': (await serve('open')).url } });
    const closed = await api.create({ allowInternetAccess: false });
    const copy = await api.create((await closed.createSnapshot()).snapshotId);
    const visit = node(`fetch('http://site.test').then((reply) => reply.text(), () => 'closed').then(console.log)`);
    const results = await Promise.all([closed, copy].map((vm) => vm.commands.run(visit)));
    expect(results.map(({ stdout }) => stdout)).toEqual(['closed\n', 'open\n']);
  });
});
