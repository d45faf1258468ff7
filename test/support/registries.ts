import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import http, { type RequestListener, type Server } from 'node:http';
import https from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { createMitmCA, disposeMitmCASync } from '@anthropic-ai/sandbox-runtime/dist/sandbox/mitm-ca.js';
import { mintLeafCert } from '@anthropic-ai/sandbox-runtime/dist/sandbox/mitm-leaf.js';
import { onTestFinished } from 'vitest';
import { Config } from '../../src/config.ts';
import { plant, tempFolder } from '../sandbox/host.ts';

export const run = promisify(execFile);

/** Sandboxes skip their proxy for 127.0.0.1 alone, so this address is reached as a real registry's is. */
export const PROXIED_HOST = '127.0.0.2';

/** A server's key and certificate, from a new private authority. */
export function certify(host: string) {
  const authority = createMitmCA({});
  const { certPem: cert, keyPem: key } = mintLeafCert(authority, host);
  disposeMitmCASync(authority);
  const authorityFile = join(tempFolder(), 'authority.pem');
  plant(authorityFile, authority.certPem);
  return { cert, key, authorityFile };
}

export async function listen(server: Server, host: string): Promise<number> {
  await once(server.listen(0, host), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return (server.address() as AddressInfo).port;
}

interface Place {
  host?: string;
  tls?: ReturnType<typeof certify>;
}

/** A server that notes each request. */
export async function host(answer: RequestListener, { host = PROXIED_HOST, tls }: Place = {}) {
  const seen: { line: string; headers: http.IncomingHttpHeaders }[] = [];
  const listener: RequestListener = (request, response) => {
    seen.push({ line: `${request.method} ${request.url}`, headers: request.headers });
    answer(request, response);
  };
  const port = await listen(tls ? https.createServer(tls, listener) : http.createServer(listener), host);
  return {
    ...{ seen, port },
    url: `${tls ? 'https' : 'http'}://${host}:${port}`,
    lines: () => seen.map(({ line }) => line),
    withToken: () => seen.filter(({ headers }) => headers.authorization).map(({ line }) => line),
  };
}

/** Serves files by path. With `authorization`, only to requests that carry it. */
export const files =
  (byPath: Record<string, string | Buffer>, authorization?: string): RequestListener =>
  ({ url = '', headers }, response) => {
    if (headers.authorization !== authorization) response.writeHead(401).end();
    else response.writeHead(url in byPath ? 200 : 404, { 'content-type': 'text/html' }).end(byPath[url]);
  };

/** Reads settings as Beavers does. */
export function configOf(toml: string, environment: Record<string, string> = {}): Config {
  const home = tempFolder();
  plant(join(home, 'beavers.toml'), toml);
  return new Config({ BEAVERS_HOME: home, ...environment });
}

export const entry = (fields: Record<string, unknown>) =>
  `[[registries]]\n${Object.entries(fields)
    .map(([key, value]) => `${key} = ${JSON.stringify(value)}\n`)
    .join('')}`;

/** The real Verdaccio, with no uplink. It holds `@acme/rates`, and its token may also publish. */
export async function startVerdaccio(place: Place = {}) {
  const folder = tempFolder();
  const { runServer } = await import('verdaccio');
  const everyone = { access: '$authenticated', publish: '$authenticated', unpublish: '$authenticated' };
  const verdaccio: Server = await runServer({
    self_path: join(folder, 'config.yaml'),
    configPath: join(folder, 'config.yaml'),
    storage: join(folder, 'storage'),
    auth: { htpasswd: { file: join(folder, 'htpasswd') } },
    uplinks: {},
    packages: { '**': everyone },
    web: { enable: false },
    log: { type: 'stdout', level: 'fatal' },
  });
  const answer: RequestListener = (request, response) => void verdaccio.emit('request', request, response);
  const [registry, backDoor] = await Promise.all([host(answer, place), host(answer, { host: '127.0.0.1' })]);

  const account = await fetch(`${backDoor.url}/-/user/org.couchdb.user:maintainer`, {
    method: 'PUT',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ name: 'maintainer', password: randomUUID() }),
  });
  const { token } = (await account.json()) as { token: string };
  const library = tempFolder();
  plant(join(library, 'package.json'), '{"name":"@acme/rates","version":"1.0.0"}');
  plant(join(library, 'index.js'), 'exports.freeFrom = 5000;');
  plant(join(library, '.npmrc'), `//127.0.0.1:${backDoor.port}/:_authToken=${token}`);
  await run('npm', ['publish', `--registry=${backDoor.url}`, `--cache=${folder}/cache`, '--no-update-notifier'], {
    cwd: library,
  });

  async function published() {
    const response = await fetch(`${backDoor.url}/@acme/rates`, { headers: { authorization: `Bearer ${token}` } });
    const { versions, 'dist-tags': tags } = (await response.json()) as Record<string, object>;
    return { versions: Object.keys(versions), tags };
  }
  return { ...registry, token, published };
}

/** What a repository that uses the registry commits. */
export const projectNpmrc = (url: string) =>
  `@acme:registry=${url}/\n${url.replace(/^https?:/, '')}/:_authToken=\${NPM_TOKEN}\n`;
