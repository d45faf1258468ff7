import { existsSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isWithin, realPath } from '../sandboxing/paths.ts';
import type { Layout } from './folders.ts';
import type { Plan } from './protocol.ts';

/** Where commands find things, in every sandbox. One mount holds the workspace and the home, so pnpm can link them. */
export const INSIDE = {
  files: '/beavers',
  workspace: '/beavers/work',
  home: '/beavers/home',
  tmp: '/run/beavers/tmp',
  bin: '/run/beavers/bin',
  commands: '/run/beavers/cmd',
};

/** Each command has its own, in memory. */
export const MEMORY_FOLDERS = ['/tmp', '/dev/shm'];

export const USER = { name: 'beavers', id: '1000' };

const ACCOUNTS = {
  passwd: [
    'root:x:0:0::/root:/bin/false',
    `${USER.name}:x:${USER.id}:${USER.id}::${INSIDE.home}:/bin/bash`,
    'nobody:x:65534:65534::/:/bin/false',
  ],
  group: ['root:x:0:', `${USER.name}:x:${USER.id}:`, 'nogroup:x:65534:'],
};

export function writeAccounts({ runtime }: Layout): void {
  for (const [name, lines] of Object.entries(ACCOUNTS)) writeFileSync(join(runtime, name), `${lines.join('\n')}\n`);
}

/** The options that confine one command. It keeps the holder's network, and nothing else. `help` is bubblewrap's. */
export function confiningOptions({ view, limits }: Plan, layout: Layout, help: string): string[] {
  // Before version 0.8, a command can make namespaces of its own, whose memory folders no limit counts.
  const ifKnown = (...option: string[]) => (help.includes(`${option[0]} `) ? option : []);
  const folders = view.readable.filter((path) => realPath(path) === path);
  const links = view.readable.filter((path) => !folders.includes(path));
  const exposed = view.hidden.filter(
    (path) =>
      folders.some((folder) => isWithin(path, folder)) &&
      !view.hidden.some((other) => other !== path && isWithin(path, other)),
  );
  const covered = exposed.filter((path) => statSync(path, { throwIfNoEntry: false })?.isDirectory());
  const coveredFiles = exposed.filter((path) => !covered.includes(path) && existsSync(path));
  const isCovered = (path: string) => covered.some((folder) => isWithin(path, folder));
  const show = (path: string) => ['--ro-bind-try', path, path];
  // A little over the limit, so that filling one is reported as passing it.
  const size = String((limits.memoryMb + 1) * 2 ** 20);
  return [
    ...['--unshare-user', '--uid', USER.id, '--gid', USER.id, ...ifKnown('--disable-userns'), '--cap-drop', 'ALL'],
    // As process 1, the command's shell takes every other process with it.
    ...['--unshare-pid', '--as-pid-1', '--unshare-ipc', '--new-session', '--die-with-parent'],
    // When Beavers runs as root, the kernel's settings belong to the command's real user.
    ...['--dev', '/dev', '--proc', '/proc', '--ro-bind', '/proc/sys', '/proc/sys'],
    ...MEMORY_FOLDERS.flatMap((path) => [...ifKnown('--size', size), '--tmpfs', path]),
    ...folders.filter((path) => !isCovered(path)).flatMap(show),
    ...links.flatMap((path) => ['--symlink', realPath(path), path]),
    ...covered.flatMap((path) => ['--tmpfs', path]),
    ...folders.filter(isCovered).flatMap(show),
    ...coveredFiles.flatMap((path) => ['--ro-bind', '/dev/null', path]),
    ...Object.keys(ACCOUNTS).flatMap((name) => ['--ro-bind', join(layout.runtime, name), `/etc/${name}`]),
    // Nothing is mounted below these, where an earlier command could have left a link for bubblewrap to follow.
    ...['--bind', layout.files, INSIDE.files, '--bind', layout.tmp, INSIDE.tmp],
    ...['--ro-bind', layout.bin, INSIDE.bin, '--ro-bind', layout.commands, INSIDE.commands],
    ...(folders.some((path) => isWithin('/var/tmp', path) || isWithin(path, '/var/tmp'))
      ? []
      : ['--symlink', INSIDE.tmp, '/var/tmp']),
    // These are in memory too, and no limit would count them.
    ...[...covered, '/dev', '/'].flatMap((path) => ['--remount-ro', path]),
    ...['--chdir', '/'],
  ];
}
