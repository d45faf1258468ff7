import { join } from 'node:path';
import { beforeEach, expect, test, vi } from 'vitest';
import { which } from '../../adapters/sandboxing/host-programs.ts';
import { imageContract } from './contract-images.ts';
import { LIMITS, open } from './driver.ts';
import { plant, tempFolder } from './host.ts';
import { local, onLinux, useLocalHost } from './local.ts';

useLocalHost();

// Plays a host without overlayfs: the shell that bubblewrap starts inherits a `mount` that refuses it.
beforeEach(() => {
  const folder = tempFolder();
  const mount = 'mount() { [[ $* != *overlay* ]] && command mount "$@"; }; export -f mount';
  plant(join(folder, 'bwrap'), `#!/bin/bash\n${mount}\nexec ${which('bwrap')} "$@"`);
  vi.stubEnv('PATH', `${folder}:${process.env.PATH}`);
});

imageContract(() => local());

test.runIf(onLinux)('a copied image does not count against the disk limit', async () => {
  const home = tempFolder();
  const first = await open(local({ home }));
  await first.run('head -c 30M /dev/zero >big');
  await first.sandbox.keepAs('aa');
  const { output } = await open(local({ home, limits: { ...LIMITS, diskMb: 20 } }), { image: 'aa' });
  expect(await output("grep -c 'lowerdir=image' /proc/mounts; ls")).toBe('0\nbig\n');
  const churn = 'for _ in 1 2 3 4; do head -c 9M /dev/zero >new; sleep 0.3; rm new; sleep 0.3; done';
  expect(await output(churn)).toBe('');
  expect(await output('cp big twin')).toContain('disk_mb');
});
