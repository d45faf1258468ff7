import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import type { RequestListener } from 'node:http';
import { describe, expect, test, vi } from 'vitest';
import { certify, configOf, entry, host, PROXIED_HOST } from '../support/registries.ts';
import { open } from './driver.ts';
import { local, onLinux, useLocalHost } from './local.ts';

useLocalHost();

const settings = (fields: object) =>
  configOf(entry({ kind: 'npm', scopes: ['@acme'], token_env: 'ACME_TOKEN', ...fields }), {
    ACME_TOKEN: randomUUID(),
  }).registries();

const ok: RequestListener = (_, response) => response.end('ok');

async function gatewayTo(answer: RequestListener) {
  const registry = await host(answer);
  return { registry, ...(await open(local(settings({ url: `${registry.url}/npm` })))) };
}

/** A command that sends text to the sandbox's proxy as it is. */
const raw = (text: string, then: string) =>
  `exec 3<>/dev/tcp/127.0.0.1/3128; printf %s '${text}' >&3; ${then} <&3; exec 3<&-`;
const head = (line: string, more = '') => `${line} HTTP/1.1\r\nHost: registry\r\n${more}\r\n`;

test('the token of an https source cannot go to an unencrypted files_url', () => {
  expect(() => settings({ url: 'https://r.test/npm', files_url: 'http://r.test/files' })).toThrow('unencrypted');
});

describe.runIf(onLinux)("a source's host", () => {
  test('is not reached around the gateway by another spelling or scheme', async () => {
    const { registry, output } = await gatewayTo(ok);
    const { port } = registry;
    const endpoints = [`${PROXIED_HOST}.:${port}`, `127.2:${port}`, `[::ffff:${PROXIED_HOST}]:${port}`];
    const lines = [
      ...endpoints.map((endpoint) => `CONNECT ${endpoint}`),
      `PUT http://${endpoints[2]}/npm/a`,
      `PUT https://${PROXIED_HOST}:${port}/npm/a`,
    ];
    for (const line of lines) expect(await output(raw(head(line), 'head -1')), line).toContain(' 403 ');
    expect(registry.seen).toEqual([]);
  });

  test('opens another address once it has redirected there, and without the token', async () => {
    const moves = { '/npm/a.tgz': '/blobs/1?signed=1', '/npm/b.tgz': '/npm/b.tgz?signed=2' };
    const { registry, output } = await gatewayTo(({ url = '' }, response) =>
      url in moves ? response.writeHead(302, { location: moves[url] }).end() : response.end('archive'),
    );
    expect(await output(`curl -s ${registry.url}/blobs/1`)).toContain('is open only for downloads');
    expect(await output(`curl -sSL ${registry.url}/npm/a.tgz ${registry.url}/npm/b.tgz`)).toBe('archivearchive');
    expect(registry.lines()).toEqual(Object.entries(moves).flatMap((paths) => paths.map((path) => `GET ${path}`)));
    expect(registry.withToken()).toEqual(['GET /npm/a.tgz', 'GET /npm/b.tgz']);
  });

  test("still serves the machine's own mirror, without the token", async () => {
    const registry = await host(ok);
    vi.stubEnv('PIP_INDEX_URL', `${registry.url}/simple`);
    const { output } = await open(local(settings({ url: `${registry.url}/npm` })));
    expect(await output(`curl -sS ${registry.url}/simple/a/`)).toBe('ok');
    expect([registry.lines(), registry.withToken()]).toEqual([['GET /simple/a/'], []]);
  });

  test('gets the requests of one connection in turn, and not a flood of them', async () => {
    const { registry, output } = await gatewayTo(({ url }, response) => url === '/npm/held' || response.end(url));
    const get = (name: string, more?: string) => head(`GET ${registry.url}/npm/${name}`, more);
    const three = get('a') + get('b') + get('c', 'Connection: close\r\n');
    expect(await output(raw(three, "grep -ao '/npm/.'"))).toBe('/npm/a\n/npm/b\n/npm/c\n');
    await output(raw(get('held') + get('later').repeat(200), 'cat'));
    expect(await output(`curl -sS ${registry.url}/npm/d`)).toBe('/npm/d');
    expect(registry.lines()).not.toContain('GET /npm/later');
  });

  test.each([401, 500])('is cut off when the body of a %i has no end', async (status) => {
    let closed: Promise<unknown> | undefined;
    const { registry, output } = await gatewayTo((_, response) => {
      closed = once(response, 'close');
      response.writeHead(status).write(Buffer.alloc(1_000_000));
    });
    expect(await output(`curl -s -o /dev/null -w '%{http_code}' ${registry.url}/npm/a`)).toMatch(/^(403|500)/);
    await expect(closed).resolves.toEqual([]);
  });

  test('may answer nonsense or drop a connection, and a command may too', async () => {
    const answers = {
      '/npm/switch': 'HTTP/1.1 101 Switching\r\nConnection: upgrade\r\nUpgrade: other\r\n\r\n',
      '/npm/status': 'HTTP/1.1 099 Odd\r\nContent-Length: 0\r\n\r\n',
      '/npm/short': 'HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\nab',
      '/npm/gzip': 'HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nContent-Length: 4\r\n\r\nabcd',
      '/npm/nothing': '',
    };
    const tls = certify(PROXIED_HOST);
    vi.stubEnv('NODE_EXTRA_CA_CERTS', tls.authorityFile);
    const answer: RequestListener = ({ url = '', socket }, response) =>
      url in answers ? socket.end(answers[url]) : response.end('ok');
    const registry = await host(answer, { tls });
    const { output } = await open(local(settings({ url: `${registry.url}/npm` })));
    for (const path of Object.keys(answers)) {
      expect(await output(`curl -sf ${registry.url}${path} || echo failed`), path).toMatch(/^failed\n/);
    }
    const tunnel = head(`CONNECT ${PROXIED_HOST}:${registry.port}`);
    for (const text of [tunnel, `${tunnel}\x16\x03`, tunnel + tunnel, head(`GET ${registry.url}/%`), 'GET ']) {
      await output(raw(text, 'true'));
    }
    expect(await output(`curl -sS ${registry.url}/npm/a`)).toBe('ok');
  });
});
