import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { networkPolicy } from '../../adapters/local-sandbox/network.ts';
import { which } from '../../adapters/sandboxing/host-programs.ts';
import type { Registries } from '../../adapters/sandboxing/registries.ts';
import { fetchBothWays, node, open } from './driver.ts';
import { plant, serve, tempFolder } from './host.ts';
import { local, onLinux, useLocalHost, useRegistry } from './local.ts';

useLocalHost();

test('a listed port of the host is open, and another is blocked with a line that names the setting', async () => {
  const [listed, other] = await Promise.all([serve('reached'), serve('reached')]);
  const { run, output } = await open(local({ hosts: [listed.endpoint] }));
  expect(await output(fetchBothWays(listed.url))).toBe('direct reached\nproxied reached\n');

  const blocked = await run(fetchBothWays(other.url).repeat(2));
  expect(blocked.blockedHosts).toEqual([other.endpoint]);
  expect(blocked.output.split('\n').filter((line) => line.includes('[sandbox]'))).toEqual([
    `[sandbox] Blocked ${other.endpoint}. To allow a host, add it to [sandbox] hosts in beavers.toml.`,
  ]);
  expect(other.requests).toEqual([]);
  expect(await output('echo next')).toBe('next\n');
});

test('the reported registry is open, is not asked until needed, and comes without its password', async () => {
  const registry = await serve('package');
  const password = randomUUID();
  useRegistry(`http://user:${password}@${registry.endpoint}`);
  const { output } = await open(local());
  const settings = await output('env; cat ~/.npmrc ~/.config/pip/pip.conf ~/.cargo/config.toml /proc/[0-9]*/cmdline');
  expect(settings).toContain(`registry=${registry.url}/npm/`);
  expect(settings).toContain(`sparse+${registry.url}/cargo/`);
  expect(settings).not.toContain(password);
  expect(registry.requests).toEqual([]);
  expect(await output(fetchBothWays(registry.url))).toBe('direct package\nproxied package\n');
});

test("a project's own settings in the working folder open nothing", async () => {
  const server = await serve('reached');
  const project = tempFolder();
  plant(join(project, 'package.json'), '{}');
  plant(join(project, '.npmrc'), `@scope:registry=${server.url}`);
  const previous = process.cwd();
  process.chdir(project);
  onTestFinished(() => process.chdir(previous));
  const { output } = await open(local());
  expect(await output(fetchBothWays(server.url))).toContain(`Blocked ${server.endpoint}`);
});

test('an index cannot open a port of the host by naming it for downloads', async () => {
  const server = await serve('reached');
  const index = await serve(JSON.stringify({ dl: `http://localhost:${server.port}` }));
  useRegistry(index.url);
  const { output } = await open(local());
  expect(await output(fetchBothWays(`http://localhost:${server.port}`))).toContain('Blocked localhost');
  expect(server.requests).toEqual([]);
});

const ip = which('ip', ['/usr/bin', '/usr/sbin', '/sbin']);

test.runIf(ip)('a private address is closed, also behind a wildcard, unless its name is listed', async () => {
  // Beavers and the server run in a network of the test's own, which leads nowhere else.
  const hostsFile = join(tempFolder(), 'hosts');
  plant(hostsFile, '127.0.0.1 localhost\n10.9.9.1 any.wild.test\n10.9.9.2 listed.test\n');
  const network = ['--unshare-user', '--uid', '0', '--gid', '0', '--cap-add', 'ALL', '--unshare-net'];
  const files = ['--dev-bind', '/', '/', '--ro-bind', hostsFile, '/etc/hosts'];
  const script = `${ip} route add local 10.9.9.0/24 dev lo || exit
    "$0" -e "require('http').createServer((_, r) => r.end('reached')).listen(8080, '0.0.0.0')" >/dev/null 2>&1 &
    until curl -s --noproxy '*' -o /dev/null 10.9.9.1:8080; do sleep 0.05; done
    "$0" "$@"; kill $!`;
  const command = ['10.9.9.1', 'any.wild.test', 'listed.test']
    .map((host) => `curl -fs ${host}:8080 || echo closed; curl -fs --noproxy '*' ${host}:8080`)
    .join('\n');
  const owner = [join(import.meta.dirname, 'owner.ts'), tempFolder(), command, '*.wild.test', 'listed.test:8080'];
  const { stdout } = await promisify(execFile)(
    'bwrap',
    [...network, ...files, 'bash', '-c', script, process.execPath, ...owner],
    { env: { ...process.env, NO_PROXY: '*' } },
  );
  expect(stdout).toMatch(/^started\nclosed\nclosed\nreached\n\[sandbox] Blocked 10.9.9.1:8080, any.wild.test:8080\. /);
});

test.runIf(onLinux)('a command can listen on a loopback port and a Unix socket', async () => {
  const { output } = await open(local());
  const script = `const net = require('net');
    for (const where of [{ host: '127.0.0.1', port: 0 }, { path: process.env.TMPDIR + '/socket' }]) {
      const server = net.createServer((client) => client.end('heard\\n')).listen(where, () =>
        net.connect({ ...where, port: server.address().port }).on('data', (data) => {
          process.stdout.write(data);
          server.close();
        }));
    }`;
  expect(await output(node(script))).toBe('heard\nheard\n');
});

test("the host's Unix sockets are closed", async () => {
  const paths = [join(tempFolder(), 'socket'), ...(onLinux ? [`\0${randomUUID()}`] : [])];
  const connected = vi.fn();
  for (const path of paths) {
    const server = createServer(connected).listen(path);
    onTestFinished(() => void server.close());
    await once(server, 'listening');
  }
  const { output } = await open(local());
  const script = `for (const path of ${JSON.stringify(paths)})
    require('net').connect(path, process.exit).on('error', () => console.log('closed'))`;
  expect(await output(node(script))).toBe('closed\n'.repeat(paths.length));
  expect(connected).not.toHaveBeenCalled();
});

describe('the policy', () => {
  function policy(registries: Partial<Registries>, hosts: string[] = []) {
    const openPrivate = vi.fn();
    const plan = { hosts, registries: { npm: {}, pip: [], goProxies: [], ...registries } };
    return { ...networkPolicy(plan, openPrivate), openPrivate };
  }

  test('learns download hosts from each index, once, and opens no private address for them', async () => {
    const pip = await serve('<a href="https://docs.test/">Help</a><a href="https://files.test/a/pip-1.whl#sha256=0">');
    const cargo = await serve('{"dl":"https://crates.test:8443/{crate}/{version}"}');
    const { allows, openPrivate } = policy({ pip: [pip.url], cargo: { index: `${cargo.url}/`, isMirror: true } });
    expect(await allows({ host: 'files.test', port: 443 })).toBe(true);
    expect(await allows({ host: 'crates.test', port: 8443 })).toBe(true);
    expect(await allows({ host: 'files.test', port: 22 })).toBe(false);
    expect(await allows({ host: 'docs.test', port: 443 })).toBe(false);
    expect([pip.requests, cargo.requests]).toEqual([['/pip/'], ['/config.json']]);
    expect(openPrivate).not.toHaveBeenCalled();
  });

  test('opens nothing for an index that makes no sense, and asks it again later', async () => {
    const cargo = await serve('not JSON');
    const { allows } = policy({ cargo: { index: cargo.url, isMirror: true } });
    expect(await allows({ host: 'crates.test', port: 443 })).toBe(false);
    expect(await allows({ host: 'crates.test', port: 443 })).toBe(false);
    expect(cargo.requests).toHaveLength(2);
  });

  test('opens the private address of a listed name, for that port only', async () => {
    const { allows, openPrivate } = policy({}, ['LOCALHOST:8443']);
    expect(await allows({ host: 'localhost', port: 8444 })).toBe(false);
    expect(openPrivate).not.toHaveBeenCalled();
    expect(await allows({ host: 'localhost', port: 8443 })).toBe(true);
    expect(openPrivate).toHaveBeenCalledWith('127.0.0.1:8443');
  });
});
