import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { which } from '../../adapters/sandboxing/host-programs.ts';
import { askRegistries } from '../../adapters/sandboxing/registries.ts';
import { plant, tempFolder } from './host.ts';

const realMaven = which('mvn');

afterEach(() => {
  vi.unstubAllEnvs();
  vi.useRealTimers();
});

/** A machine whose one package manager is a Maven that reports the address in its settings, and counts its runs. */
function machine() {
  const [home, programs] = [tempFolder(), tempFolder()];
  const [settings, runs] = [join(programs, 'settings'), join(programs, 'runs')];
  const install = (more = '') =>
    plant(
      join(programs, 'mvn'),
      `#!/bin/sh\necho >>${runs}\n. ${settings}\necho "Reading user settings from ${settings}"\n${more}\n` +
        'echo "Cannot access ours ($url) in offline mode"',
    );
  install();
  plant(settings, 'url=http://user:hunter2@one.example/$FOLDER');
  vi.stubEnv('PATH', programs);
  vi.stubEnv('CARGO_HOME', programs);
  const ask = async () => [(await askRegistries(home)).maven?.address, readFileSync(runs).length];
  return { kept: join(home, 'cache/registries'), settings, install, ask };
}

test('a slow program is asked once, and no password is kept', async () => {
  const { ask, kept } = machine();
  await ask();
  vi.stubEnv('UNRELATED', 'changed');
  expect(await ask()).toEqual(['http://one.example/', 1]);
  expect(readdirSync(kept)).toEqual(['mvn.json']);
  expect(readFileSync(join(kept, 'mvn.json'), 'utf8')).not.toContain('hunter2');
});

test.each([
  ['its settings change', ({ settings }) => plant(settings, 'url=http://two.example/'), 'http://two.example/'],
  ['a variable in its settings changes', () => vi.stubEnv('FOLDER', 'java'), 'http://one.example/java'],
  ['its own variable changes', () => vi.stubEnv('MAVEN_ARGS', '-U'), 'http://one.example/'],
  ['it is replaced', ({ install }) => install('url=http://new.example/'), 'http://new.example/'],
  ['a week has passed', () => vi.setSystemTime(Date.now() + 7 * 24 * 3_600_000), 'http://one.example/'],
  ['what was kept is damaged', ({ kept }) => plant(join(kept, 'mvn.json'), '{"ans'), 'http://one.example/'],
])('it is asked again when %s', async (_, change, address) => {
  const host = machine();
  await host.ask();
  change(host);
  expect(await host.ask()).toEqual([address, 2]);
});

test.each([
  ['aB3xK9mQ2rT7vW1z/acme', 'token-withheld/acme'],
  ['auth/5f2b9c1e-7a3d-4e8f-9b6c-1d0a2e3f4c5b/maven', 'auth/token-withheld/maven'],
  ['artifactory/MyCompanyPackagesFeed/maven2-remote-cache', 'artifactory/MyCompanyPackagesFeed/maven2-remote-cache'],
])('of the path %s, no token is given or kept', async (path, given) => {
  const { ask, kept, settings } = machine();
  plant(settings, `url=http://one.example/${path}`);
  expect(await ask()).toEqual([`http://one.example/${given}`, 1]);
  expect(readFileSync(join(kept, 'mvn.json'), 'utf8')).toContain(`"http://one.example/${given}"`);
});

test("a version manager's shim is asked each time", async () => {
  const { ask, settings } = machine();
  const shims = join(tempFolder(), 'shims');
  plant(join(shims, 'mvn'), readFileSync(join(settings, '../mvn'), 'utf8'));
  vi.stubEnv('PATH', shims);
  await ask();
  expect(await ask()).toEqual(['http://one.example/', 2]);
});

test('an answer from settings that were removed meanwhile is not kept', async () => {
  const { ask, install, settings } = machine();
  install(`/bin/sleep 0.05; /bin/rm ${settings}`);
  await ask();
  expect(await ask()).toEqual([undefined, 2]);
});

test('a failure is not kept', async () => {
  const { ask, install, settings } = machine();
  install(`[ -e ${settings}.broken ] && exit 1`);
  plant(`${settings}.broken`);
  expect(await ask()).toEqual([undefined, 1]);
  rmSync(`${settings}.broken`);
  expect(await ask()).toEqual(['http://one.example/', 2]);
});

test.runIf(realMaven)('the real pip and Maven name their settings, so new ones are noticed', async () => {
  const [home, user] = [tempFolder(), tempFolder()];
  vi.stubEnv('XDG_CONFIG_HOME', user);
  vi.stubEnv('MAVEN_OPTS', `-Duser.home=${user}`);
  for (const name of ['PIP_CONFIG_FILE', 'PIP_INDEX_URL', 'PIP_EXTRA_INDEX_URL']) vi.stubEnv(name, undefined);
  await askRegistries(home);
  expect(readdirSync(join(home, 'cache/registries'))).toEqual(expect.arrayContaining(['mvn.json', 'python3.json']));
  plant(join(user, 'pip/pip.conf'), '[global]\nindex-url = http://ours.example/pip');
  plant(
    join(user, '.m2/settings.xml'),
    '<settings><mirrors><mirror><id>ours</id><mirrorOf>*</mirrorOf><url>http://ours.example/java</url></mirror></mirrors></settings>',
  );
  const { pip, maven } = await askRegistries(home);
  expect([pip[0], maven?.address]).toEqual(['http://ours.example/pip', 'http://ours.example/java']);
});
