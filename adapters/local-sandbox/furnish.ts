import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Registries } from '../sandboxing/registries.ts';
import type { Layout } from './folders.ts';
import type { Plan } from './protocol.ts';

const LOOPBACK = 'localhost,127.0.0.1,::1';

/** Sets up a new sandbox's programs and home, and returns the variables that its commands get. */
export function furnish({ view, registries }: Plan, { bin, home }: Layout): Record<string, string> {
  for (const [name, program] of Object.entries(view.programs)) symlinkSync(program, join(bin, name));
  for (const [name, lines] of Object.entries(homeFiles(registries, home))) {
    mkdirSync(dirname(join(home, name)), { recursive: true });
    writeFileSync(join(home, name), lines.map((line) => `${line}\n`).join(''));
  }
  const { npm, goProxies, goSums } = registries;
  return {
    HOME: home,
    PATH: [join(home, '.local/bin'), bin, ...view.path].join(':'),
    CI: 'true',
    LANG: process.platform === 'darwin' ? 'en_US.UTF-8' : 'C.UTF-8',
    GIT_CONFIG_NOSYSTEM: '1',
    // sandbox-runtime's own list also skips the proxy for private ranges, where a registry may be.
    NO_PROXY: LOOPBACK,
    no_proxy: LOOPBACK,
    GOPROXY: [...goProxies, 'direct'].join(','),
    GOSUMDB: goSums?.setting ?? 'off',
    ...(npm.registry && { COREPACK_NPM_REGISTRY: npm.registry.replace(/\/$/, '') }),
    ...view.trust,
  };
}

/** Files, not variables, so that a repository's own settings still win. */
function homeFiles({ npm, pip, cargo }: Registries, home: string): Record<string, string[]> {
  const [pipIndex, ...pipExtras] = pip;
  return {
    '.gitconfig': ['[user]', 'name = Beavers', 'email = beavers@localhost'],
    '.npmrc': [
      ...Object.entries(npm).map(([key, address]) => `${key}=${address}`),
      `prefix=${join(home, '.local')}`,
      'update-notifier=false',
    ],
    '.config/pip/pip.conf': [
      '[global]',
      'disable-pip-version-check = true',
      ...(pipIndex ? [`index-url = ${pipIndex}`, `extra-index-url = ${pipExtras.join(' ')}`] : []),
    ],
    '.cargo/config.toml': cargo?.isMirror
      ? ['[source]', 'crates-io.replace-with = "mirror"', `mirror.registry = "sparse+${cargo.index}"`]
      : [],
  };
}
