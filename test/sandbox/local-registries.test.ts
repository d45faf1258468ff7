import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { which } from '../../adapters/sandboxing/host-programs.ts';
import { fetchBothWays, open } from './driver.ts';
import { plant, serve, tempFolder } from './host.ts';
import { local, useLocalHost } from './local.ts';

const realMaven = which('mvn');

useLocalHost();

test.runIf(realMaven)("the real Maven downloads from the host's mirror, and never sees its password", async () => {
  const mirror = await serve('');
  const [userHome, programs] = [tempFolder(), tempFolder()];
  plant(
    join(userHome, '.m2/settings.xml'),
    `<settings><mirrors><mirror>
      <id>ours</id><mirrorOf>*</mirrorOf><url>http://user:hunter2@${mirror.endpoint}/java</url>
    </mirror></mirrors></settings>`,
  );
  symlinkSync(realMaven ?? '', join(programs, 'mvn'));
  vi.stubEnv('PATH', `${programs}:${process.env.PATH}`);
  vi.stubEnv('MAVEN_OPTS', `-Duser.home=${userHome}`);
  const { output } = await open(local());
  expect(mirror.requests).toEqual([]);
  expect(await output('mvn -B our:plugin:1:goal; cat ~/.m2/settings.xml; env')).not.toContain('hunter2');
  expect(mirror.requests).toContain('/java/our/plugin/1/plugin-1.pom');
});

test('the registry that Yarn reports is open', async () => {
  const registry = await serve('package');
  const programs = tempFolder();
  plant(join(programs, 'yarn'), `#!/bin/sh\necho ${registry.url}`);
  vi.stubEnv('PATH', `${programs}:${process.env.PATH}`);
  const { output } = await open(local());
  expect(await output(fetchBothWays(registry.url))).toBe('direct package\nproxied package\n');
});
