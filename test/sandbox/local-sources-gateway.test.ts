import { randomUUID } from 'node:crypto';
import { createServer, type RequestListener } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, test, vi } from 'vitest';
import { sourceOfDownload } from '../../adapters/local-sandbox/gateway/downloads.ts';
import { Echo, withoutEcho } from '../../adapters/local-sandbox/gateway/echo.ts';
import { which } from '../../adapters/sandboxing/host-programs.ts';
import { certify, configOf, entry, host, listen, PROXIED_HOST, run } from '../support/registries.ts';
import { open } from './driver.ts';
import { plant, processesWith, tempFolder } from './host.ts';
import { local, onLinux, useLocalHost } from './local.ts';

useLocalHost();

const token = randomUUID();
const sourcesAt = (url: string, fields = {}) =>
  configOf(entry({ kind: 'npm', url, scopes: ['@acme'], token_env: 'ACME_TOKEN', ...fields }), {
    ACME_TOKEN: token,
  }).registries();

async function gatewayTo(answer: RequestListener, hosts: string[] = [], fields = {}) {
  const tls = certify(PROXIED_HOST);
  vi.stubEnv('NODE_EXTRA_CA_CERTS', tls.authorityFile);
  const registry = await host(answer, { tls });
  return { registry, ...(await open(local({ hosts, ...sourcesAt(`${registry.url}/npm`, fields) }))) };
}

describe('which addresses get the token', () => {
  const gets = (path: string, url = 'https://r.test/') =>
    sourceOfDownload(new URL(`https://r.test${path}`), [
      { kind: 'npm', url, names: [], filesUrl: 'https://r.test/files/' },
    ]) !== undefined;

  test.each([
    '/left-pad',
    '/@acme%2frates',
    '/@acme/rates/1.0.0',
    '/@acme/rates/-/@acme/rates-1.0.0.tgz',
    '/download/@acme/rates/1.0.0/0a1b',
  ])('%s does', (path) => expect(gets(path)).toBe(true));

  test.each([
    '/',
    '/-/whoami',
    '/%2d/whoami',
    '/-%2fwhoami',
    '//-/whoami',
    '/-/npm/v1/tokens',
    '/-/npm/v1/user',
    '/-/user/org.couchdb.user:me',
    '/-/whoami/a.tgz',
    '/_session',
    '/auth',
    '/artifactory/api/security/apiKey',
    '/api/security/token/a.zip',
    '/artifactory/api/npm/auth',
    '/artifactory/api/npm/ours/auth/acme',
    '/access/api/v1/tokens',
    '/service/rest/v1/security/users',
    '/api/v4/user',
    '/a/..%2f-/whoami/a.tgz',
    '/a/..;/-/a.tgz',
    '/a/%252e%252e/a.tgz',
    '/a%5c..%5ca.tgz',
    '/a%00.tgz',
    '/%zz',
  ])('%s does not', (path) => expect(gets(path)).toBe(false));

  test('outside the url, only archives below files_url do', () => {
    const paths = ['/npm/a', '/npm-other/a', '/npm/../a', '/npm/%2e%2e/a', '/files/1/a.tgz', '/files/1/variables'];
    expect(paths.filter((path) => gets(path, 'https://r.test/npm/'))).toEqual(['/npm/a', '/files/1/a.tgz']);
  });
});

test.each([
  'Ab1+cd2/ef3=gh4&',
  'ab1+cd2/ef3=gh4&',
  'Ab1%2bcd2/ef3%3Dgh4%2526',
  'Ab1\\u002Bcd2\\/ef3\\u003dgh4\\u0026',
  'Ab1&#43;cd2&#x2F;ef3&equals;gh4&amp;',
])('no byte of a secret is passed on as %s, wherever the chunks are cut', async (echo) => {
  const text = Buffer.from(`${'before '.repeat(10)}${echo} after`);
  for (let cut = 0; cut <= text.length; cut++) {
    const chunks = ReadableStream.from([text.subarray(0, cut), text.subarray(cut)]);
    let passed = '';
    const reading = async () => {
      for await (const chunk of withoutEcho(['Ab1+cd2/ef3=gh4&'])(chunks)) passed += chunk;
    };
    await expect(reading()).rejects.toThrow(Echo);
    expect('before '.repeat(10).startsWith(passed)).toBe(true);
  }
});

describe.runIf(onLinux)('the gateway', () => {
  test("adds the token to GET and HEAD below the url, and passes on none of a command's own headers", async () => {
    const { registry, output } = await gatewayTo((_, response) =>
      response.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync('ok')),
    );
    const headers = ['Host: other.test', 'Range: bytes=0-1', 'X-HTTP-Method-Override: DELETE', 'Authorization: own'];
    headers.push('Accept: text/html;charset=UTF-16, */*; q=0.1');
    const curl = `curl -sS --path-as-is ${headers.map((header) => `-H '${header}'`).join(' ')} ${registry.url}`;
    expect(await output(`${curl}/npm/a'?a=1;_method=DELETE'`)).toBe('ok');
    for (const path of ['/other/a', '/npm/../a', '/npm/-/whoami', '/team/app.git/info/refs']) {
      expect(await output(curl + path)).toContain('is open only for downloads');
    }
    expect(await output(`${curl}/npm/b -I`)).toContain('200 OK');
    for (const method of ['PUT', 'POST', 'DELETE', 'PATCH', 'TRACE']) {
      expect(await output(`${curl}/npm/a -X ${method}`)).toContain(`[sandbox] Refused a ${method}`);
    }
    expect(await output(`${curl} --request-target https://other.test/npm/a -w '%{http_code}'`)).toBe('421');
    expect(registry.seen).toHaveLength(2);
    expect(registry.withToken()).toEqual(['GET /npm/a', 'HEAD /npm/b']);
    expect(registry.seen[0].headers).toEqual({
      accept: 'text/html, */*; q=0.1',
      'accept-encoding': 'gzip',
      authorization: `Bearer ${token}`,
      connection: 'keep-alive',
      host: `${PROXIED_HOST}:${registry.port}`,
      'user-agent': expect.stringContaining('curl'),
    });
    expect(processesWith(token)).toEqual([]);
  });

  test('leaves a redirect to the command, which follows it with no token', async () => {
    const storage = await host((_, response) => response.end('archive'));
    const redirect: RequestListener = (_, response) =>
      response.writeHead(302, { location: `${storage.url}/npm/a.tgz` }).end();
    const { registry, output } = await gatewayTo(redirect, [`${PROXIED_HOST}:${storage.port}`]);
    expect(await output(`curl -sSL ${registry.url}/npm/a.tgz`)).toBe('archive');
    expect([registry.withToken(), storage.withToken()]).toEqual([['GET /npm/a.tgz'], []]);
  });

  test('withholds every answer that echoes the token', async () => {
    const answer: RequestListener = ({ url, headers: { authorization = '' } }, response) => {
      if (url === '/npm/header') response.writeHead(302, { location: `/?${authorization}` }).end();
      else if (url === '/npm/gzip')
        response.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync(authorization));
      else if (url === '/npm/unknown') response.writeHead(200, { 'content-encoding': 'other' }).end('unsearched');
      else if (url === '/npm/error')
        response.writeHead(500, authorization, { 'x-seen': authorization }).end(authorization);
      else response.end(url === '/npm/decoded' ? atob(authorization.slice(6)) : authorization);
    };
    const { registry, output } = await gatewayTo(answer, [], { user: 'deploy' });
    const curl = (name: string) => output(`curl -si ${registry.url}/npm/${name}`);
    const echoes = [await curl('header'), await curl('gzip'), await curl('body'), await curl('decoded')];
    for (const echo of echoes) expect(echo).toContain('put its token into an answer, which was withheld');
    const all = [...echoes, await curl('error'), await curl('unknown')].join();
    for (const hidden of [token, btoa(`deploy:${token}`).slice(0, 20), 'unsearched']) expect(all).not.toContain(hidden);
  });

  test('streams a download', async () => {
    const waiting = Promise.withResolvers<void>();
    const { registry, output } = await gatewayTo(async ({ url }, response) => {
      if (url === '/npm/next') waiting.resolve();
      else response.write(Buffer.alloc(100_000));
      await waiting.promise;
      response.end(url === '/npm/next' ? '' : Buffer.alloc(30_000_000));
    });
    // The registry sends the rest only once the command has seen the start.
    const read = `{ head -c 1000 >/dev/null; curl -s ${registry.url}/npm/next; wc -c; }`;
    expect(await output(`curl -sN ${registry.url}/npm/a.tgz | ${read}`)).toBe('30099000\n');
  });

  test('outlives clients that reject its certificate or speak no TLS, and sends no token in the clear', async () => {
    const { registry, output } = await gatewayTo((_, response) => response.end('ok'));
    const plain = `${registry.url.replace('https', 'http')}/npm/a`;
    await output(
      `curl -s --cacert /etc/ssl/certs/ca-certificates.crt ${registry.url}/npm/a; curl -sp ${plain}; curl -s ${plain}`,
    );
    expect(registry.seen).toEqual([]);
    expect(await output(`curl -sS ${registry.url}/npm/a`)).toBe('ok');
  });

  test('sends nothing to a registry that the host does not trust, and says how to trust it', async () => {
    const registry = await host((_, response) => response.end(), { tls: certify(PROXIED_HOST) });
    const { output } = await open(local(sourcesAt(registry.url)));
    expect(await output(`curl -s ${registry.url}/a`)).toMatch(/\[sandbox] Cannot download .*NODE_EXTRA_CA_CERTS/);
    expect(registry.seen).toEqual([]);
  });

  test("goes through the host's own proxy, which sees no token", async () => {
    const tls = certify('registry.test');
    const registry = await host((_, response) => response.end('ok'), { tls });
    const asked: unknown[] = [];
    const proxy = createServer().on('connect', ({ url, headers }, client) => {
      asked.push([url, headers.authorization]);
      client.write('HTTP/1.1 200 OK\r\n\r\n');
      client
        .on('error', () => {})
        .pipe(connect(registry.port, PROXIED_HOST).on('error', () => {}))
        .pipe(client);
    });
    vi.stubEnv('HTTPS_PROXY', `http://127.0.0.1:${await listen(proxy, '127.0.0.1')}`);
    vi.stubEnv('NODE_EXTRA_CA_CERTS', tls.authorityFile);
    const { output } = await open(local(sourcesAt('https://registry.test')));
    expect(await output('curl -sS https://registry.test/a')).toBe('ok');
    expect([asked, registry.withToken()]).toEqual([[['registry.test:443', undefined]], ['GET /a']]);
  });

  const ip = which('ip', ['/usr/bin', '/usr/sbin', '/sbin']);

  test.runIf(ip)('reaches a name at a private address, and opens nothing else there', async () => {
    // Beavers and the registry run in a network of the test's own, which leads nowhere else.
    const [folder, { cert, key, authorityFile }] = [tempFolder(), certify('registry.test')];
    plant(join(folder, 'hosts'), '127.0.0.1 localhost\n10.9.9.1 registry.test\n');
    plant(
      join(folder, 'registry.cjs'),
      `require('https').createServer(${JSON.stringify({ cert, key })}, (request, response) =>
        response.end(request.headers.authorization === 'Bearer ${token}' ? 'package\\n' : 'no token\\n')).listen(443, '10.9.9.1')`,
    );
    const network = ['--unshare-user', '--uid', '0', '--gid', '0', '--cap-add', 'ALL', '--unshare-net'];
    const mounts = ['--dev-bind', '/', '/', '--ro-bind', join(folder, 'hosts'), '/etc/hosts'];
    const script = `${ip} route add local 10.9.9.0/24 dev lo || exit
      "$0" ${folder}/registry.cjs >/dev/null 2>&1 &
      until curl -sk --noproxy '*' -o /dev/null https://10.9.9.1; do sleep 0.05; done
      "$0" "$@"; kill $!`;
    const command = 'curl -sS https://registry.test/a; curl -sk https://10.9.9.1/a; curl -s https://registry.test:444';
    const owner = [join(import.meta.dirname, 'owner.ts'), tempFolder(), command];
    const PRIVATE_SOURCES = JSON.stringify(sourcesAt('https://registry.test'));
    const { stdout } = await run('bwrap', [...network, ...mounts, 'bash', '-c', script, process.execPath, ...owner], {
      env: { ...process.env, NO_PROXY: '*', NODE_EXTRA_CA_CERTS: authorityFile, PRIVATE_SOURCES },
    });
    expect(stdout).toMatch(/^started\npackage\n\[sandbox] Blocked 10.9.9.1:443, registry.test:444\. /);
  });
});
