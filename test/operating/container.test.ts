import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { changeScript, FIX, REPO, ROOT, setUp, toolResults } from '../support/beavers.ts';
import { freePort } from './free-port.ts';

const { BEAVERS_TEST_IMAGE: image, BEAVERS_TEST_COMPOSE: tool = 'docker compose' } = process.env;

/** compose.yaml as it is, but on this machine's network, because the stand-ins listen on its loopback. */
async function composeFor(t) {
  const { BEAVERS_HOME, PATH, HOME, ...settings } = t.environment;
  const environment = { ...settings, BEAVERS_HOST: '127.0.0.1', PORT: String(await freePort()) };
  const override = join(t.folder, 'stand-ins.yaml');
  writeFileSync(override, JSON.stringify({ services: { beavers: { network_mode: 'host', environment } } }));
  const [program, ...words] = tool.split(' ');
  const project = ['-p', `beavers-test-${randomUUID().slice(0, 8)}`, '-f', 'compose.yaml', '-f', override];
  const options = { cwd: ROOT, env: { ...process.env, BEAVERS_IMAGE: image } };
  const compose = async (...args) =>
    (await promisify(execFile)(program, [...words, ...project, ...args], options)).stdout;
  onTestFinished(() => compose('down', '--volumes', '--timeout', '1'));
  return compose;
}

test.runIf(image)(
  'the container is healthy, makes a change in its sandbox, and keeps its state',
  { timeout: 600_000 },
  async () => {
    const t = await setUp(changeScript(`ls /data; env | grep -c TOKEN; ${FIX}`));
    const compose = await composeFor(t);
    const inside = (script) => compose('exec', '-T', 'beavers', 'sh', '-c', script);
    const healthy = () => expect.poll(() => inside('node /app/bin/healthy.js'), { interval: 500 }).toContain('"ok"');
    await compose('up', '--detach', '--no-build');
    await healthy();

    expect(await inside('cat /proc/1/status')).toMatch(
      /^Name:\ttini[\s\S]*Uid:\t10001[\s\S]*CapBnd:\t0+\nCapAmb:\t0+\nNoNewPrivs:\t1\nSeccomp:\t2/,
    );
    expect(await inside('ls /app/node_modules')).not.toMatch(/^(typescript|vitest|node-linux-.*)$/m);

    const { ts, press } = await t.propose();
    await compose('down');
    await compose('up', '--detach', '--no-build');
    await healthy();
    await press('Approve');
    expect((await t.titled(ts, 'Receipt')).text).toMatch(new RegExp(`^Receipt: published[^]*${REPO}`));
    expect(t.repo.hosted.pullRequests).toMatchObject([{ draft: false }]);
    expect(toolResults(t.requestsBy('coder').at(-1))[0]).toMatch(/\/data.: No such file or directory\n0\n/);
  },
);
