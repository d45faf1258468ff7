import { execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir, userInfo } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { ROOT } from '../support/beavers.ts';
import { freePort } from './free-port.ts';

const SSHD = '/usr/sbin/sshd';
const REPOSITORY = 'registry.example/acme/beavers';
const digest = (nature) => `sha256:${String(nature).repeat(64)}`;
const workflow = parse(readFileSync(join(ROOT, '.github/workflows/ship.yml'), 'utf8'));

/** A real sshd on loopback whose one key may only run the script, which drives a stand-in for the engine. */
async function startServer({ running = '1' } = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'beavers-deploy-'));
  const at = (name) => join(folder, name);
  const read = (name) => readFileSync(at(name), 'utf8');
  const write = (name, text = '') => writeFileSync(at(name), text);
  cpSync(join(ROOT, 'deploy'), at('deploy'), { recursive: true });
  mkdirSync(at('engine'));
  for (const [name, text] of Object.entries({ running, format: 'old', calls: '' })) write(`engine/${name}`, text);
  if (running) write('.env', `BEAVERS_IMAGE=${REPOSITORY}@${digest(running)}\r\nBEAVERS_PORT=9000`);

  for (const key of ['host', 'key']) execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', at(key)]);
  const variables = `BEAVERS_ENGINE=${join(import.meta.dirname, 'engine.sh')} BEAVERS_HEALTH_SECONDS=1`;
  write('authorized', `restrict,command="${variables} ${at('deploy/deploy.sh')} ${REPOSITORY}" ${read('key.pub')}`);
  const port = await freePort();
  const settings = [
    `ListenAddress 127.0.0.1:${port}`,
    `HostKey ${at('host')}`,
    `AuthorizedKeysFile ${at('authorized')}`,
  ];
  write('sshd_config', [...settings, 'StrictModes no', 'PidFile none', 'AuthenticationMethods publickey'].join('\n'));
  if (process.getuid() === 0) mkdirSync('/run/sshd', { recursive: true });
  const sshd = spawn(SSHD, ['-D', '-e', '-f', at('sshd_config')]);
  onTestFinished(() => {
    sshd.kill();
    rmSync(folder, { recursive: true, force: true });
  });
  expect(String(await once(sshd.stderr, 'data'))).toContain('listening');
  sshd.stderr.resume();

  /** Runs the workflow's own step. */
  function deploy(DIGEST, hostKey = read('host.pub')) {
    const env = {
      ...{ PATH: process.env.PATH, RUNNER_TEMP: mkdtempSync(at('runner-')), DIGEST, KEY: read('key') },
      TARGET: `ssh://${userInfo().username}@127.0.0.1:${port}`,
      KNOWN_HOSTS: `[127.0.0.1]:${port} ${hostKey}`,
    };
    const { promise, resolve } = Promise.withResolvers();
    const step = workflow.jobs.deploy.steps[0].run.replace(/^ssh /m, 'exec ssh ');
    const child = execFile('bash', ['-ec', step], { env }, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, output: stdout + stderr }),
    );
    child.stdin.end();
    return Object.assign(promise, { child });
  }
  const calls = () => read('engine/calls').trim().replaceAll('\n', ', ');
  return { at, read, write, deploy, calls, running: () => read('engine/running').trim() };
}

describe.skipIf(!existsSync(SSHD))('over SSH', () => {
  test('a good image replaces the old one after a drain, and is remembered', async () => {
    const server = await startServer();
    expect(await server.deploy(digest(2))).toEqual({ code: 0, output: expect.stringContaining('Deployed') });
    expect(server.calls()).toBe('pull 2, prepare 2, stop 1, prepare 2, up 2, remove 1');
    expect(server.read('.env')).toBe(`BEAVERS_PORT=9000\nBEAVERS_IMAGE=${REPOSITORY}@${digest(2)}\n`);
  });

  test.each([
    ['is never healthy', 3],
    ['has migrated the database', 4],
  ])('the old image comes back when the new one %s', async (_, nature) => {
    const server = await startServer();
    const before = server.read('.env');
    expect(await server.deploy(digest(nature))).toEqual({
      code: 1,
      output: expect.stringMatching(/What Beavers logged[\s\S]*The old image is back/),
    });
    expect([server.running(), server.read('engine/format'), server.read('.env')]).toEqual(['1', 'old', before]);
  });

  test.each([
    ['cannot run', 5],
    ['is not in the registry', 6],
  ])('an image that %s interrupts nothing', async (_, nature) => {
    const server = await startServer();
    expect(await server.deploy(digest(nature))).toEqual({
      code: 1,
      output: expect.stringContaining('Nothing has changed'),
    });
    expect(server.calls()).not.toContain('stop');
  });

  test('it says so when Beavers is left down', async () => {
    const [first, later] = [await startServer({ running: '' }), await startServer()];
    later.write('engine/outage');
    expect(await Promise.all([first.deploy(digest(3)), later.deploy(digest(2))])).toEqual([
      { code: 3, output: expect.stringContaining('there is no earlier one') },
      { code: 3, output: expect.stringContaining('not healthy either') },
    ]);
    expect((await first.deploy(digest(1))).code).toBe(0);
  });

  test('anything but a digest is refused, and so is a host with another key', async () => {
    const server = await startServer();
    const good = digest(2);
    const wrong = ['', 'latest', good.slice(0, -1), `${good}\n`, `${good}; touch marker`, `other/image@${good}`];
    for (const { code, output } of await Promise.all(wrong.map((text) => server.deploy(text))))
      expect([code, output]).toEqual([2, expect.stringContaining("Send an image's digest")]);
    expect((await server.deploy(good, server.read('key.pub'))).output).toContain('Host key verification failed');
    expect(server.calls()).toBe('');
  });

  test('a second deploy is refused while the first drains, which ends even if its connection breaks', async () => {
    const server = await startServer();
    server.write('engine/draining');
    const first = server.deploy(digest(4));
    await expect.poll(server.calls).toContain('stop');
    expect(await server.deploy(digest(2))).toEqual({ code: 2, output: expect.stringContaining('Another deploy') });
    first.child.kill('SIGKILL');
    await first;
    rmSync(server.at('engine/draining'));
    await expect.poll(() => server.read('deploy.log')).toContain('The old image is back');
    expect(server.running()).toBe('1');
  });
});
