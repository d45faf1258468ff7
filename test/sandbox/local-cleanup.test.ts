import { execFileSync, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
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

function remainsOf(workspace: string, name: string): string[] {
  const folder = dirname(workspace);
  return [
    ...readdirSync(dirname(folder)).filter((entry) => entry.startsWith(basename(folder))),
    ...[...processesWith(folder), ...processesWith(name)].map(({ command }) => command),
  ];
}

const hasStarted = (workspace: string) => expect.poll(() => existsSync(join(workspace, 'started'))).toBe(true);

function helperOf(workspace: string): number {
  const helper = processesWith(`helper.ts ${dirname(workspace)} `)[0];
  if (!helper) throw new Error('The sandbox has no helper.');
  return helper.pid;
}

async function busySandbox() {
  const { name, command } = stubborn();
  const { sandbox, run, output } = await open(local());
  const workspace = (await output('pwd')).trim();
  const outcome = run(command).catch((error: Error) => error.message);
  await hasStarted(workspace);
  expect(processesWith(name)).not.toEqual([]);
  return { sandbox, workspace, name, outcome };
}

async function busyOwner(home: string) {
  const { name, command } = stubborn();
  const owner = spawn(process.execPath, [join(import.meta.dirname, 'owner.ts'), home, command]);
  onTestFinished(() => void owner.kill('SIGKILL'));
  const workspace = String(await once(owner.stdout, 'data')).trim();
  await hasStarted(workspace);
  return { owner, workspace, name };
}

/** Kills an owner and its helper so that neither sees the other go. */
async function abandonedWorkspace(home: string): Promise<string> {
  const { owner, workspace } = await busyOwner(home);
  owner.kill('SIGSTOP');
  process.kill(-helperOf(workspace), 'SIGKILL');
  owner.kill('SIGKILL');
  await expect.poll(() => processesWith(dirname(workspace))).toEqual([]);
  return workspace;
}

test('kill leaves no process and no folder, read-only ones included', async () => {
  const { sandbox, workspace, name } = await busySandbox();
  await sandbox.kill();
  expect(existsSync(dirname(workspace))).toBe(false);
  await expect.poll(() => remainsOf(workspace, name)).toEqual([]);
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
  const { sandbox, run, output } = await open(local());
  const workspace = (await output('pwd')).trim();
  for (const timeoutMs of [0, 5, 10, 15, 20, 40]) await run(`exec -a ${name} sleep 600`, { timeoutMs });
  await sandbox.kill();
  await expect.poll(() => remainsOf(workspace, name)).toEqual([]);
});

test('the lifetime ends a sandbox whose owner hangs', async () => {
  let folder = '';
  const fill = async (workspace: string) => {
    folder = dirname(workspace);
    // Blocks this thread, so that only the helper can act.
    execFileSync('/bin/sh', ['-c', 'while [ -d "$0" ]; do sleep 0.05; done', folder], { timeout: 60_000 });
  };
  await expect(open(local(), { fill, lifetimeMs: 4000 })).rejects.toThrow('lifetime');
  await expect.poll(() => (folder ? processesWith(folder) : [])).toEqual([]);
});

test('SIGKILL of Beavers leaves no process and no folder', async () => {
  const { owner, workspace, name } = await busyOwner(tempFolder());
  owner.kill('SIGKILL');
  await expect.poll(() => remainsOf(workspace, name)).toEqual([]);
});

test.runIf(onLinux)('SIGKILL of the helper fails the command, and leaves no process and no folder', async () => {
  const { workspace, name, outcome } = await busySandbox();
  process.kill(helperOf(workspace), 'SIGKILL');
  expect(await outcome).toContain('dead');
  await expect.poll(() => remainsOf(workspace, name)).toEqual([]);
});

test.runIf(onLinux)("a start removes its own installation's abandoned folders, and no others", async () => {
  const [home, otherHome] = [tempFolder(), tempFolder()];
  const live = await busyOwner(home);
  const [ours, theirs] = await Promise.all([abandonedWorkspace(home), abandonedWorkspace(otherHome)]);
  expect(existsSync(ours)).toBe(true);

  await local({ home }).check();
  await expect.poll(() => existsSync(dirname(ours))).toBe(false);
  expect([existsSync(live.workspace), existsSync(theirs)]).toEqual([true, true]);

  await local({ home: otherHome }).check();
  await expect.poll(() => existsSync(dirname(theirs))).toBe(false);
});
