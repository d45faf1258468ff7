import { randomUUID } from 'node:crypto';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { LIMITS, node, open } from './driver.ts';
import { useE2B } from './e2b-fixture.ts';
import { processesWith, tempFolder } from './host.ts';
import { onLinux, useLocalHost } from './local.ts';

useLocalHost();

const hold = (megabytes: number, sign = 'holding') =>
  node(`const held = Buffer.alloc(${megabytes} << 20, 1);
    require('fs').writeFileSync('${sign}', '');
    setTimeout(() => held, 60_000)`);

describe.runIf(onLinux)('commands on E2B', () => {
  test('take two requests, and are on no command line', async () => {
    const { e2b, adapter } = await useE2B();
    const { sandbox, output } = await open(adapter());
    const word = randomUUID();
    const before = e2b.requests.length;
    expect(await output(`mkdir ${word}; echo ${word}`)).toBe(`${word}\n`);
    expect(e2b.requests.slice(before).map(({ path }) => path)).toEqual(['/files', '/process.Process/Start']);
    await sandbox.serve(`echo ${word}`, word);
    await sandbox.putIn(import.meta.filename, word);
    await sandbox.takeOut(word, join(tempFolder(), 'copy'), 1e6);
    expect(e2b.commandLines).toHaveLength(5);
    expect(e2b.commandLines.join('\n')).not.toContain(word);
  });

  test('find no key in their variables or files, and there is none in the metadata', async () => {
    const { e2b, adapter } = await useE2B();
    const { output } = await open(adapter());
    const seen = await output('env; find /home/user -type f -exec cat {} +');
    expect(seen).toContain('name = Beavers');
    expect(seen + JSON.stringify(e2b.sandboxes[0]?.metadata)).not.toContain(e2b.environment.E2B_API_KEY);
  });

  test('can install and test an npm project', async () => {
    const { run } = await open((await useE2B()).adapter());
    const project = JSON.stringify({ name: 'a', version: '1.0.0', scripts: { test: 'node -p 6*7' } });
    const result = await run(`echo '${project}' >package.json && npm install --silent && npm test --silent && ls`);
    expect(result).toMatchObject({ exitCode: 0, output: '42\npackage-lock.json\npackage.json\n' });
  });

  test.each([
    ['end', '', false],
    ['time out', 'sleep 600', true],
  ])('leave not even a daemon when they %s', async (_how, last, timedOut) => {
    const { run } = await open((await useE2B()).adapter());
    const name = randomUUID();
    const daemon = `env -i setsid -f bash -c 'touch up; exec -a ${name} sleep 600' &>/dev/null`;
    const result = await run(`${daemon}; until [ -e up ]; do sleep 0.01; done; ${last}`, {
      timeoutMs: timedOut ? 1500 : 60_000,
    });
    expect(result.timedOut).toBe(timedOut);
    await expect.poll(() => processesWith(name)).toEqual([]);
  });

  test('can be interrupted, and end only themselves by signalling their group', async () => {
    const { run } = await open((await useE2B()).adapter());
    expect(await run(`sh -c 'kill -INT $$; echo ignored'; echo $?`)).toMatchObject({ output: '130\n' });
    expect(await run('echo before; kill -KILL 0')).toMatchObject({ exitCode: 137, output: 'before\n' });
  });

  test('count dropped bytes exactly when the output is not text, or nothing is kept', async () => {
    const { run } = await open((await useE2B()).adapter());
    const binary = String.raw`head -c 5000 /dev/zero | tr '\0' '\377'; printf end`;
    expect(await run(binary, { keepBytes: 5 })).toMatchObject({ output: '\ufffd\ufffdend', droppedBytes: 4998 });
    expect(await run('echo four', { keepBytes: 0 })).toMatchObject({ output: '', droppedBytes: 5 });
  });

  test('end the sandbox when their connection is lost, since they could be running still', async () => {
    const { e2b, adapter } = await useE2B();
    const { run } = await open(adapter());
    e2b.intercept(({ phase, path }) => phase === 'after' && path.endsWith('/Start') && Response.error());
    await expect(run('sleep 600')).rejects.toThrow('E2B could not run a command');
    expect(e2b.sandboxes).toEqual([]);
    await expect(run('true')).rejects.toThrow('dead: the connection to a command was lost');
  });
});

describe.runIf(onLinux)('limits on E2B', () => {
  test('count a service and a command together, and spare the service', async () => {
    const { sandbox, run } = await open((await useE2B()).adapter({ limits: { ...LIMITS, memoryMb: 200 } }));
    await sandbox.serve(`(${hold(120)}) & while sleep 0.05; do touch beat; done`, '.');
    await run('until [ -e holding ]; do sleep 0.05; done');
    expect((await run(hold(120))).output).toContain('[sandbox] memory_mb');
    expect(await run('rm beat; until [ -e beat ]; do sleep 0.05; done')).toMatchObject({ exitCode: 0, output: '' });
  });

  test('end a service that passes one while no command runs', async () => {
    const { sandbox, run } = await open((await useE2B()).adapter({ limits: { ...LIMITS, processes: 20 } }));
    const name = randomUUID();
    await sandbox.serve(
      `(exec -a ${name} sleep 600) & until [ -e go ]; do sleep 0.05; done
      for _ in {1..30}; do sleep 600 & done`,
      '.',
    );
    await expect.poll(() => processesWith(name)).toHaveLength(1);
    await run('touch go');
    await expect.poll(() => processesWith(name)).toEqual([]);
  });

  test('add up the disk of quick commands, but not what was put in or came with the image', async () => {
    const sandboxes = (await useE2B()).adapter({ limits: { ...LIMITS, diskMb: 5 } });
    const large = join(tempFolder(), 'large');
    writeFileSync(large, Buffer.alloc(8e6));
    const write = (name: string) => `head -c 3000000 /dev/zero >${name}`;
    const first = await open(sandboxes);
    await first.sandbox.putIn(large, 'large');
    expect(await first.run(write('one'))).toMatchObject({ exitCode: 0, output: '' });
    await first.sandbox.keepAs('a');
    expect(await first.run(write('two'))).toMatchObject({ exitCode: 137, output: expect.stringContaining('disk_mb') });
    expect(await first.run('sleep 0.5; ls')).toMatchObject({ exitCode: 0, output: 'large\none\ntwo\n' });
    expect(await (await open(sandboxes, { image: 'a' })).run(write('two'))).toMatchObject({ exitCode: 0 });
  });

  test("blame the template when the kernel's count of kills for memory has risen", async () => {
    const { run } = await open((await useE2B()).adapter());
    // The stand-in has no /sys, so this is an ordinary file.
    const countKill = 'mkdir -p /sys/fs/cgroup/user; echo oom_kill 1 >/sys/fs/cgroup/user/memory.events';
    expect((await run(`${countKill}; kill -KILL $$`)).output).toContain('The E2B template ran out of memory');
    expect((await run('kill -KILL $$')).output).toBe('');
  });

  test('stop a download that is larger than the sandbox said', async () => {
    const { e2b, adapter } = await useE2B();
    const { sandbox, run, output } = await open(adapter());
    await run('echo small >file');
    e2b.intercept(({ method, path }) => method === 'GET' && path === '/files' && new Response(Buffer.alloc(1e6)));
    const copy = join(tempFolder(), 'copy');
    await expect(sandbox.takeOut('file', copy, 100)).rejects.toThrow('more than the limit of 100 bytes');
    expect(existsSync(copy)).toBe(false);
    expect(await output('find /home/user -name download')).toBe('');
  });
});
