import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { gitIn, SHOP } from '../../standins/sample-repository.ts';
import { onLinux } from '../sandbox/local.ts';
import { COMMIT, call, changeScript, EDIT, FIX, order, setUp, toolResults } from '../support/beavers.ts';
import { certify, entry, PROXIED_HOST, projectNpmrc, startVerdaccio } from '../support/registries.ts';

const settings = (url: string) => entry({ kind: 'npm', url, scopes: ['@acme'], token_env: 'NPM_TOKEN' });

test.runIf(onLinux)('the coder adds a private dependency, and can neither read the token nor publish', async () => {
  const tls = certify(PROXIED_HOST);
  const registry = await startVerdaccio({ tls });
  const use = `sed -i "s|^const FREE_FROM.*|import { freeFrom as FREE_FROM } from '@acme/rates';|" src/shipping.js`;
  const look = `(env; npm config list; cat /proc/*/environ /proc/*/cmdline; curl -si ${registry.url}/-/npm/v1/tokens; grep -rhai 'token\\|authorization' ~ .npmrc)`;
  const publish = `cp .npmrc /tmp; cd /tmp; echo '{"name":"@acme/rates","version":"2.0.0"}' >package.json; npm publish`;
  const coder = [
    call('bash', { command: `npm install @acme/rates && ${EDIT} && ${use} && ${COMMIT}` }),
    // Spaced out, so that the redactor cannot be what makes this pass.
    call('bash', { command: `${look} 2>&1 | tr '\\0' '\\n' | grep -ai 'token\\|auth' | sort -u | sed 's/./& /g'` }),
    call('bash', { command: publish }),
    { text: 'Done.' },
  ];
  const t = await setUp(changeScript(FIX, order(), { coder }), {
    files: { ...SHOP, '.npmrc': projectNpmrc(registry.url), '.gitignore': 'node_modules\n' },
    toml: settings(registry.url),
    env: { NODE_EXTRA_CA_CERTS: tls.authorityFile, NPM_TOKEN: registry.token },
  });
  const server = await t.serve();
  const { ts, receipt } = await t.change();

  expect(receipt).toMatch(/Tests\W+.*passed/);
  const [pull] = t.repo.hosted.pullRequests;
  gitIn(t.repo.clone, 'fetch', '--quiet', 'origin', pull.branch);
  const lockfile = JSON.parse(gitIn(t.repo.clone, 'show', 'FETCH_HEAD:package-lock.json'));
  expect(lockfile.packages['node_modules/@acme/rates'].resolved).toBe(`${registry.url}/@acme/rates/-/rates-1.0.0.tgz`);
  // Once for the coder, and once for the clean run.
  expect(registry.withToken().filter((line) => line.endsWith('.tgz'))).toHaveLength(2);

  const [, seen, publishing] = toolResults(t.requestsBy('coder').at(-1));
  expect(seen.replaceAll(' ', '')).toContain('NPM_TOKEN=added-outside-the-sandbox');
  expect(seen.replaceAll(' ', '')).not.toContain(registry.token);
  expect(publishing).toContain('which is open for downloads only');
  expect(await registry.published()).toEqual({ versions: ['1.0.0'], tags: { latest: '1.0.0' } });

  expect(JSON.stringify([server.output, t.replies(ts), t.model.requests])).not.toContain(registry.token);
  await server.kill();
  await expect.poll(() => readdirSync(join(t.home, 'sandboxes'))).toEqual([]);
  const kept = readdirSync(t.home, { recursive: true, withFileTypes: true }).filter((file) => file.isFile());
  expect(kept.filter((file) => readFileSync(join(file.parentPath, file.name)).includes(registry.token))).toEqual([]);
});

test('Beavers does not start without the token, or with one and E2B', async () => {
  const t = await setUp(changeScript(), { toml: settings('https://registry.test') });
  await expect(t.serve()).rejects.toThrow('NPM_TOKEN is not set');
  const e2b = { E2B_API_KEY: 'e2b_unused', E2B_API_URL: t.github.url, NPM_TOKEN: 'a-registry-token' };
  await expect(t.serve(e2b)).rejects.toThrow(/cannot keep NPM_TOKEN to downloads.*Unset E2B_API_KEY/);
});
