import { spawn } from 'node:child_process';
import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { lstat, readdir } from 'node:fs/promises';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { realPath } from '../sandboxing/paths.ts';

/** Where commands find the workspace and the home. macOS cannot show a folder at another path. */
export const INSIDE =
  process.platform === 'linux' ? { workspace: '/tmp/sandbox/work', home: '/tmp/sandbox/home' } : undefined;

export type Layout = ReturnType<typeof layoutOf>;

export function layoutOf(folder: string) {
  return {
    workspace: join(folder, 'work'),
    home: join(folder, 'home'),
    tmp: join(folder, 'tmp'),
    /** Read-only inside: links to programs, and the text of each running command. */
    bin: join(folder, 'bin'),
    commands: join(folder, 'cmd'),
    /** The helper's own, and invisible inside. */
    runtime: join(folder, 'run'),
  };
}

/** Sockets are made below this folder. Their paths are limited to about 100 bytes and reach socat unquoted. */
function parentFolder(): string {
  const preferred = realPath(tmpdir());
  return /^[\w./-]{1,36}$/.test(preferred) ? preferred : realPath('/tmp');
}

function installationPrefix(home: string): string {
  return `beavers-${createHash('sha256').update(realPath(home)).digest('hex').slice(0, 8)}-`;
}

const claimSocket = (folder: string) => `${folder}.sock`;

export function newFolderPath(home: string): string {
  return join(parentFolder(), installationPrefix(home) + randomBytes(6).toString('base64url'));
}

/** The socket answers for exactly as long as this process lives, which a process id cannot promise. */
export async function claimFolder(folder: string): Promise<void> {
  await once(createServer((visitor) => visitor.destroy()).listen(claimSocket(folder)), 'listening');
  for (const path of [folder, ...Object.values(layoutOf(folder))]) mkdirSync(path, { mode: 0o700 });
}

export async function removeFolder(folder: string): Promise<void> {
  // Unlike fs.rm, these cope with trees deeper than the longest path. Read-only folders need the second pass.
  const script = 'rm -rf "$1" || { chmod -R u+rwX "$1"; rm -rf "$1"; }; rm -f "$2"';
  const env = { PATH: '/usr/bin:/bin' };
  const args = ['-c', script, 'sh', folder, claimSocket(folder)];
  await once(spawn('/bin/sh', args, { cwd: '/', env, stdio: 'ignore' }), 'exit');
}

/** Removes what this installation's helpers left when they were killed. A failure waits for the next start. */
export async function removeAbandonedFolders(home: string): Promise<void> {
  const parent = parentFolder();
  const prefix = installationPrefix(home);
  const names = await readdir(parent).catch(() => []);
  const ours = names.filter((name) => name.startsWith(prefix)).map((name) => join(parent, name));
  await Promise.allSettled(ours.map(async (folder) => (await isAbandoned(folder)) && removeFolder(folder)));
}

async function isAbandoned(folder: string): Promise<boolean> {
  const stats = await lstat(folder);
  if (!stats.isDirectory() || stats.uid !== process.getuid?.()) return false;
  const socket = connect(claimSocket(folder));
  try {
    await once(socket, 'connect');
    return false;
  } catch (error) {
    return ['ECONNREFUSED', 'ENOENT'].includes((error as NodeJS.ErrnoException).code ?? '');
  } finally {
    socket.destroy();
  }
}
