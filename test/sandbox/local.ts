import { join } from 'node:path';
import { afterEach, beforeEach, vi } from 'vitest';
import { localSandboxes } from '../../adapters/local-sandbox/index.ts';
import { LIMITS } from './driver.ts';
import { plant, serve, tempFolder } from './host.ts';

export const onLinux = process.platform === 'linux';

export function local(settings: Partial<Parameters<typeof localSandboxes>[0]> = {}) {
  return localSandboxes({ home: tempFolder(), hidden: [], hosts: [], readable: [], limits: LIMITS, ...settings });
}

/** Points every package manager at `url`, so that nothing a test does can ask a real registry. */
export function useRegistry(url: string): void {
  const cargoHome = tempFolder();
  plant(
    join(cargoHome, 'config.toml'),
    `source.crates-io.replace-with = "ours"\nregistries.ours.index = "sparse+${url}/cargo/"`,
  );
  // Starting the real ones would add a second to every test.
  const programs = tempFolder();
  plant(join(programs, 'mvn'), `#!/bin/sh\necho 'Cannot access ours (${url}/maven) in offline mode'`);
  plant(join(programs, 'yarn'), `#!/bin/sh\necho '${url}/yarn'`);
  const variables = {
    PATH: `${programs}:${process.env.PATH}`,
    CARGO_HOME: cargoHome,
    GOPROXY: `${url}/go`,
    GOSUMDB: 'off',
    PIP_CONFIG_FILE: '/dev/null',
    PIP_EXTRA_INDEX_URL: undefined,
    PIP_INDEX_URL: `${url}/pip`,
    npm_config_registry: `${url}/npm/`,
  };
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
}

/** Runs each test of a file as Beavers runs, but with a registry of the test's own. */
export function useLocalHost(): void {
  beforeEach(async () => {
    useRegistry((await serve('')).url);
    const umask = process.umask(0o077);
    return () => process.umask(umask);
  });
  afterEach(() => vi.unstubAllEnvs());
}
