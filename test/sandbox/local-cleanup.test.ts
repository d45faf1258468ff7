import { execFileSync, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { layoutOf, sandboxFolders } from '../../adapters/local-sandbox/folders.ts';
import { open } from './driver.ts';
import { processesWith, tempFolder } from './host.ts';
import { local, onLinux, useLocalHost } from './local.ts';

useLocalHost();

/** A command that never ends, whose child can be found by name. On Linux the child also leaves its process group. */
function stubborn() {
  const name = randomUUID();
  const child = `${onLinux ? 'setsid' : ''} bash -c 'trap "" TERM HUP; touch started; exec -a ${name} sleep 600'`;
  return { name, command: `mkdir -p ~/cache/a; touch ~/cache/a/b; chmod -R a-w ~/cache; ${child} & wait` };
}

/** The folder of an installation's one sandbox that is not yet known. */
function newFolder(home: string, known: string[] = []): string {
  return sandboxFolders(home).find((folder) => !known.includes(folder)) ?? '';
}

function remainsOf(folder: string, name: string): string[] {
  return [
    ...readdirSync(dirname(folder)).filter((entry) => entry.startsWith(basename(folder))),
    ...[...processesWith(folder), ...processesWith(name)].map(({ command }) => command),
  ];
}

const hasStarted = (folder: string) =>
  expect.poll(() => existsSync(join(layoutOf(folder).workspace, 'started'))).toBe(true);

function helperOf(folder: string): number {
  const helper = processesWith(`helper.ts ${folder} `)[0];
  if (!helper) throw new Error('The sandbox has no helper.');
  return helper.pid;
}

async function busySandbox() {
  const { name, command } = stubborn();
  const home = tempFolder();
  const { sandbox, run } = await open(local({ home }));
  const folder = newFolder(home);
  const outcome = run(command).catch((error: Error) => error.message);
  await hasStarted(folder);
  expect(processesWith(name)).not.toEqual([]);
  return { sandbox, folder, name, outcome };
}

async function busyOwner(home: string) {
  const { name, command } = stubborn();
  const known = sandboxFolders(home);
  const owner = spawn(process.execPath, [join(import.meta.dirname, 'owner.ts'), home, command]);
  onTestFinished(() => void owner.kill('SIGKILL'));
  await once(owner.stdout, 'data');
  const folder = newFolder(home, known);
  await hasStarted(folder);
  return { owner, folder, name };
}

/** Kills an owner and its helper so that neither sees the other go. */
async function abandonedFolder(home: string): Promise<string> {
  const { owner, folder } = await busyOwner(home);
  owner.kill('SIGSTOP');
  process.kill(-helperOf(folder), 'SIGKILL');
  owner.kill('SIGKILL');
  await expect.poll(() => processesWith(folder)).toEqual([]);
  return folder;
}

test('kill leaves no process and no folder, read-only ones included', async () => {
  const { sandbox, folder, name } = await busySandbox();
  await sandbox.kill();
  expect(existsSync(folder)).toBe(false);
  await expect.poll(() => remainsOf(folder, name)).toEqual([]);
});

test('kill ends a service that has gone to the background', async () => {
  const { name, command } = stubborn();
  const home = tempFolder();
  const { sandbox } = await open(local({ home }));
  const folder = newFolder(home);
  await sandbox.serve(command.replace(/wait$/, ''), '.');
  await hasStarted(folder);
  expect(processesWith(name)).not.toEqual([]);
  await sandbox.kill();
  await expect.poll(() => remainsOf(folder, name)).toEqual([]);
});

test("a timeout kills the command's whole tree", async () => {
  const { name, command } = stubborn();
  const { run, output } = await open(local());
  // On a busy machine the timeout can come before the child has started.
  do expect((await run(command, { timeoutMs: 500 })).timedOut).toBe(true);
  while ((await output('ls')) === '');
  await expect.poll(() => processesWith(name)).toEqual([]);
});

test('a timeout while the command is starting leaves nothing running', async () => {
  const name = randomUUID();
  const home = tempFolder();
  const { sandbox, run } = await open(local({ home }));
  const folder = newFolder(home);
  for (const timeoutMs of [0, 5, 10, 15, 20, 40]) await run(`exec -a ${name} sleep 600`, { timeoutMs });
  await sandbox.kill();
  await expect.poll(() => remainsOf(folder, name)).toEqual([]);
});

test('the lifetime ends a sandbox whose owner hangs', async () => {
  const home = tempFolder();
  const { run } = await open(local({ home }), { lifetimeMs: 10_000 });
  const folder = newFolder(home);
  // Blocks this thread, so that only the helper can act.
  execFileSync('/bin/sh', ['-c', 'while [ -d "$0" ]; do sleep 0.05; done', folder], { timeout: 60_000 });
  await expect(run('true')).rejects.toThrow('lifetime');
  await expect.poll(() => processesWith(folder)).toEqual([]);
});

test('SIGKILL of Beavers leaves no process and no folder', async () => {
  const { owner, folder, name } = await busyOwner(tempFolder());
  owner.kill('SIGKILL');
  await expect.poll(() => remainsOf(folder, name)).toEqual([]);
});

test.runIf(onLinux)('SIGKILL of the helper fails the command, and leaves no process and no folder', async () => {
  const { folder, name, outcome } = await busySandbox();
  process.kill(helperOf(folder), 'SIGKILL');
  expect(await outcome).toContain('dead');
  await expect.poll(() => remainsOf(folder, name)).toEqual([]);
});

test.runIf(onLinux)("reap removes its own installation's abandoned folders, and no others", async () => {
  const [home, otherHome] = [tempFolder(), tempFolder()];
  const live = await busyOwner(home);
  const [ours, theirs] = await Promise.all([abandonedFolder(home), abandonedFolder(otherHome)]);
  expect(existsSync(ours)).toBe(true);

  await local({ home }).reap();
  expect(existsSync(ours)).toBe(false);
  expect([existsSync(live.folder), existsSync(theirs)]).toEqual([true, true]);

  await local({ home: otherHome }).reap();
  expect(existsSync(theirs)).toBe(false);

  live.owner.kill('SIGKILL');
  await expect.poll(() => remainsOf(live.folder, live.name)).toEqual([]);
});
