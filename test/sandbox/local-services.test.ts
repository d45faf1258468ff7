import { globSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { node, open } from './driver.ts';
import { serve } from './host.ts';
import { local, onLinux, useLocalHost } from './local.ts';

useLocalHost();

const [postgres] = globSync('/usr/lib/postgresql/*/bin');

describe.runIf(onLinux)('services', () => {
  test('listen apart from the host, even on a port that the host uses', async () => {
    const host = await serve('host');
    const { sandbox, output } = await open(local());
    await sandbox.serve(node(`require('http').createServer((_, r) => r.end('inside')).listen(${host.port})`), '.');
    expect(await output(`until curl -s ${host.url}; do sleep 0.05; done`)).toBe('inside');
    expect(await (await fetch(host.url)).text()).toBe('host');
    expect(host.requests).toHaveLength(1);
  });

  test("are out of a command's reach, as is all that holds the sandbox", async () => {
    const { sandbox, run, output } = await open(local());
    await sandbox.serve('while :; do touch beat; sleep 0.05; done', '.');
    expect(await output('echo /proc/[0-9]*; grep CapEff /proc/self/status')).toMatch(
      /^\/proc\/1 \/proc\/\d+\nCapEff:\t0+\n$/,
    );
    expect((await run('unshare --user true')).exitCode).not.toBe(0);
    expect(await output('rm -f beat; until [ -e beat ]; do sleep 0.05; done; echo beating')).toBe('beating\n');
  });

  test.runIf(postgres)('can be a real PostgreSQL, with its data from an image', async () => {
    const sandboxes = local();
    const first = await open(sandboxes);
    expect(await first.run(`${postgres}/initdb --no-sync -A trust ~/data`)).toMatchObject({ exitCode: 0 });
    await first.sandbox.keepAs('db');
    const both = [first, await open(sandboxes, { image: 'db' })];
    for (const [index, { sandbox, run }] of both.entries()) {
      await sandbox.serve(`${postgres}/pg_ctl -D ~/data -o "-k $HOME -p 5432" start`, '.');
      await run(`until ${postgres}/pg_isready -h localhost -p 5432; do sleep 0.05; done
        ${postgres}/psql -h localhost -p 5432 postgres -c 'create table own as select ${index}'`);
    }
    const read = `${postgres}/psql -h ~ -p 5432 postgres -Atc 'table own'`;
    expect(await Promise.all(both.map(({ output }) => output(read)))).toEqual(['0\n', '1\n']);
  });
});

test('a command can interrupt a program that it started', async () => {
  const { output } = await open(local());
  expect(await output(`bash -c 'kill -INT $$; echo ignored' || echo interrupted`)).not.toContain('ignored');
});
