import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { explainFailure } from '../../adapters/local-sandbox/requirements.ts';
import { which } from '../../adapters/sandboxing/host-programs.ts';
import { open } from './driver.ts';
import { plant, tempFolder } from './host.ts';
import { local, onLinux, useLocalHost } from './local.ts';

useLocalHost();

describe.runIf(onLinux)('on Linux', () => {
  test('missing bubblewrap is named with its install command, and only success is remembered', async () => {
    const fullPath = process.env.PATH;
    const folder = tempFolder();
    symlinkSync(which('socat') ?? '', join(folder, 'socat'));
    const sandboxes = local();
    const fix = 'cannot start without bubblewrap. Run `sudo apt-get install bubblewrap`.';

    vi.stubEnv('PATH', folder);
    await expect(sandboxes.check()).rejects.toThrow(fix);
    vi.stubEnv('PATH', fullPath);
    await sandboxes.check();
    vi.stubEnv('PATH', folder);
    await expect(sandboxes.check()).resolves.toBeUndefined();
    await expect(open(sandboxes)).rejects.toThrow(fix);
  });

  test('a bubblewrap that fails refuses the start, with the fix', async () => {
    const folder = tempFolder();
    plant(join(folder, 'bwrap'), `#!/bin/sh\necho "bwrap: Can't mount proc on /newroot/proc" >&2; exit 1`);
    vi.stubEnv('PATH', `${folder}:${process.env.PATH}`);
    await expect(open(local())).rejects.toThrow(/proc are masked.*systempaths=unconfined/);
  });
});

test.each([
  ['bwrap: setting up uid map: Permission denied', true, 'apparmor_parser -r'],
  ['bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted', true, 'apparmor_parser -r'],
  ['bwrap: Creating new namespace failed: Operation not permitted', false, 'user.max_user_namespaces'],
  ['bwrap: Unknown option --as-pid-1', false, 'too old'],
  ['line 1: ./can-run: Permission denied', true, 'BEAVERS_HOME'],
  ['bwrap: something new', false, 'It said: bwrap: something new'],
])('explains "%s"', (output, appArmorRestricts, fix) => {
  expect(explainFailure(output, appArmorRestricts)).toContain(fix);
});

test('an unsupported system is refused', async () => {
  using _platform = vi.spyOn(process, 'platform', 'get').mockReturnValue('win32');
  await expect(local().check()).rejects.toThrow(/needs Linux or macOS.*WSL 2/);
});

test.each([
  [{ hosts: ['https://example.test'] }, '[sandbox] hosts'],
  [{ hosts: ['*'] }, '[sandbox] hosts'],
  [{ readable: ['relative'] }, '[sandbox] readable'],
  [{ readable: ['/'] }, '[sandbox] readable'],
])('the setting %j is refused by name', async (settings, name) => {
  await expect(local(settings).check()).rejects.toThrow(name);
});

test('a command with a NUL character is refused, since bash would drop it', async () => {
  const { run } = await open(local());
  await expect(run('echo a\0b')).rejects.toThrow('NUL');
});
