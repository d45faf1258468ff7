import { join } from 'node:path/posix';
import { goVariables, npmRegistries, pipIndexSettings, tokenPlaceholders, yarnSettings } from './private-sources.ts';
import type { Registries } from './registries.ts';

interface ProxyAddress {
  host: string;
  port: number;
}

/** Node 24 drops a tunnel whose server answers very quickly, and pnpm would then wait ten seconds, or give up. */
const QUICK_RETRIES = ['fetch-retries=6', 'fetch-retry-mintimeout=50', 'fetch-retry-factor=2'];

/** The variables that commands get in any sandbox, besides HOME, PATH, TMPDIR and LANG. */
export function commonVariables(registries: Registries): Record<string, string> {
  const { registry } = npmRegistries(registries);
  return {
    ...tokenPlaceholders(registries),
    CI: 'true',
    GIT_CONFIG_NOSYSTEM: '1',
    ...goVariables(registries),
    GOSUMDB: registries.goSums?.setting ?? 'off',
    ...(registry && { COREPACK_NPM_REGISTRY: registry.replace(/\/$/, '') }),
  };
}

/** A new home's text files, by relative name. Files, not variables, so that a repository's own settings still win. */
export function homeFiles(registries: Registries, home: string, proxy?: ProxyAddress): Record<string, string> {
  const { cargo, maven } = registries;
  const files = {
    '.gitconfig': ['[user]', 'name = Beavers', 'email = beavers@localhost'],
    '.npmrc': [
      ...Object.entries(npmRegistries(registries)).map(([key, address]) => `${key}=${address}`),
      `prefix=${join(home, '.local')}`,
      'update-notifier=false',
      ...(proxy ? QUICK_RETRIES : []),
    ],
    '.yarnrc': ['disable-self-update-check true'],
    '.yarnrc.yml': yarnSettings(registries),
    '.m2/settings.xml': mavenSettings(maven, proxy),
    '.config/pip/pip.conf': ['[global]', 'disable-pip-version-check = true', ...pipIndexSettings(registries)],
    '.cargo/config.toml': cargo?.isMirror
      ? ['[source]', 'crates-io.replace-with = "mirror"', `mirror.registry = "sparse+${cargo.index}"`]
      : [],
  };
  return Object.fromEntries(
    Object.entries(files).map(([name, lines]) => [name, lines.map((line) => `${line}\n`).join('')]),
  );
}

/** Maven reads no proxy variable. */
function mavenSettings(maven: Registries['maven'], proxy: ProxyAddress | undefined): string[] {
  const element = (name: string, fields: Record<string, string | number>) => {
    const lines = Object.entries(fields).map(
      ([key, value]) => `<${key}>${String(value).replaceAll('&', '&amp;')}</${key}>`,
    );
    return `<${name}>${lines.join('')}</${name}>`;
  };
  const proxyFor = (protocol: string) =>
    element('proxy', { id: protocol, protocol, ...proxy, nonProxyHosts: 'localhost|127.0.0.1' });
  return [
    '<settings><mirrors>',
    ...(maven?.isMirror ? [element('mirror', { id: 'mirror', mirrorOf: 'central', url: maven.address })] : []),
    '</mirrors><proxies>',
    ...(proxy ? ['http', 'https'].map(proxyFor) : []),
    '</proxies></settings>',
  ];
}
