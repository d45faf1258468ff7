import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { certify, configOf, entry, PROXIED_HOST, projectNpmrc, run, startVerdaccio } from '../support/registries.ts';
import { open } from './driver.ts';
import { tempFolder } from './host.ts';
import { local, onLinux, useLocalHost } from './local.ts';

let tools = '';
beforeAll(async () => {
  tools = mkdtempSync(join(tmpdir(), 'package-managers-'));
  const flags = ['--prefix', tools, '--ignore-scripts', '--no-bin-links', '--no-audit', '--prefer-offline'];
  await run('npm', ['install', ...flags, 'pnpm@10', 'yarn@1', '@yarnpkg/cli-dist@4']);
  return () => rmSync(tools, { recursive: true });
});

useLocalHost();

const MANAGERS = {
  npm: { add: 'install', again: 'ci', lockfile: 'package-lock.json' },
  pnpm: {
    file: 'pnpm/bin/pnpm.cjs',
    add: 'add --config.lockfile-include-tarball-url=true',
    again: 'install --frozen-lockfile --config.lockfile-include-tarball-url=true',
    lockfile: 'pnpm-lock.yaml',
  },
  'Yarn 1': { file: 'yarn/bin/yarn.js', add: 'add', again: 'install --frozen-lockfile', lockfile: 'yarn.lock' },
  'Yarn 4': {
    file: '@yarnpkg/cli-dist/bin/yarn.js',
    add: 'add --no-time-gate',
    again: 'install --immutable',
    lockfile: 'yarn.lock',
  },
};
const USE = `node -p "'free from ' + require('@acme/rates').freeFrom"`;
const PROJECT = `set -e; echo '{"name":"shop"}' >package.json; export YARN_NODE_LINKER=node-modules`;

async function world(scheme: string, { host = PROXIED_HOST, scopes = ['@acme'] } = {}) {
  const tls = scheme === 'https' ? certify(host) : undefined;
  const registry = await startVerdaccio({ host, tls });
  if (tls) vi.stubEnv('NODE_EXTRA_CA_CERTS', tls.authorityFile);
  const home = tempFolder();
  const sandboxes = (token = registry.token, names = scopes) => {
    const toml = entry({ kind: 'npm', url: registry.url, scopes: names, token_env: 'ACME_TOKEN' });
    return local({ home, readable: [tools], ...configOf(toml, { ACME_TOKEN: token }).registries() });
  };
  return { registry, sandboxes };
}

describe.runIf(onLinux)('with Verdaccio', () => {
  describe.each(['http', 'https'])('over %s', (scheme) => {
    test.each(Object.keys(MANAGERS))('%s adds a package, and installs it again from its lockfile', async (name) => {
      const { file, add, again, lockfile } = MANAGERS[name];
      const program = file ? `node ${tools}/node_modules/${file}` : 'npm';
      const { registry, sandboxes } = await world(scheme);
      const first = await open(sandboxes());
      expect(await first.output(`${PROJECT}; ${program} ${add} @acme/rates; ${USE}`)).toMatch(/free from 5000\n$/);
      const locked = await first.output(`cat ${lockfile}`);
      // Yarn 4 leaves out an address that follows from the registry's.
      expect(locked.match(/https?:\/\/[^\s"#}]+/g) ?? []).toEqual(
        name === 'Yarn 4' ? [] : [`${registry.url}/@acme/rates/-/rates-1.0.0.tgz`],
      );

      // This time with empty caches, and the repository's own settings.
      const project = await first.output(`tar c package.json ${lockfile} | base64 -w0`);
      const { output } = await open(sandboxes());
      const unpack = `echo ${project} | base64 -d | tar x; echo '${projectNpmrc(registry.url)}' >.npmrc`;
      expect(await output(`${PROJECT}; ${unpack}; ${program} ${again}; ${USE}`)).toMatch(/free from 5000\n$/);
      expect(registry.withToken().filter((line) => line.endsWith('.tgz'))).toHaveLength(2);
    });
  });

  test('publishing, deleting, tagging and the account are refused, though the token could do them all', async () => {
    const { registry, sandboxes } = await world('https');
    const { run, output } = await open(sandboxes());
    await run(
      `echo '{"name":"@acme/rates","version":"2.0.0"}' >package.json; echo '${projectNpmrc(registry.url)}' >.npmrc`,
    );
    for (const command of [
      'publish',
      'unpublish --force @acme/rates',
      'dist-tag add @acme/rates@1.0.0 old',
      'deprecate @acme/rates no',
      'token list',
      'profile get',
    ]) {
      expect(await output(`npm ${command} --registry ${registry.url}`), command).toContain('E403');
    }
    expect(await output('npm publish')).toContain(`[sandbox] Refused a PUT to ${PROXIED_HOST}:${registry.port}`);
    expect(await output(`npm whoami --registry ${registry.url}`)).not.toContain('maintainer');
    expect(await registry.published()).toEqual({ versions: ['1.0.0'], tags: { latest: '1.0.0' } });
    expect(registry.lines().filter((line) => !line.startsWith('GET '))).toEqual([]);
    expect(registry.withToken().filter((line) => line.includes('/-/'))).toEqual([]);
  });

  test('a refused token is named in the output', async () => {
    const { registry, sandboxes } = await world('http');
    const { output } = await open(sandboxes('a-token-that-expired'));
    expect(await output('npm install @acme/rates')).toContain(
      `[sandbox] ${registry.url}/ refused the token (401). Check that ACME_TOKEN holds`,
    );
    expect(await output('echo next')).toBe('next\n');
  });

  test("a source with no scopes serves every package, also on the host's loopback", async () => {
    const { registry, sandboxes } = await world('https', { host: '127.0.0.1', scopes: [] });
    const { output } = await open(sandboxes());
    expect(await output('npm config get registry; npm view @acme/rates version')).toBe(`${registry.url}/\n1.0.0\n`);
  });

  test('an image holds no token and no authority, and is keyed by the sources but not the token', async () => {
    const { registry, sandboxes } = await world('https');
    const first = await open(sandboxes('a-token-that-expired'));
    await first.sandbox.keepAs('aa');
    const authority = (await first.output('sed -n 8p $SSL_CERT_FILE')).trim();
    const { sandbox, output } = await open(sandboxes(), { image: 'aa' });
    expect(sandbox.warm).toBe(true);
    expect(await output(`${PROJECT}; npm install --silent @acme/rates; ${USE}`)).toBe('free from 5000\n');
    const search = `grep -rlF -e '${authority}' -e '${registry.token}' -e 'PRIVATE KEY' /beavers $SSL_CERT_FILE`;
    expect(await output(search)).toBe('');
    expect((await open(sandboxes(registry.token, ['@other']), { image: 'aa' })).sandbox.warm).toBe(false);
  });
});
