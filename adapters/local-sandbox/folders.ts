import { spawn } from 'node:child_process';
import { hash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, existsSync, mkdirSync, openSync, readdirSync } from 'node:fs';
import { lstat } from 'node:fs/promises';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { realPath } from '../sandboxing/paths.ts';
import { HOST_SHELL } from './shell.ts';

export type Layout = ReturnType<typeof layoutOf>;

export const WORKSPACE_NAME = 'work';

const CLAIM = '.sock';
const onLinux = process.platform === 'linux';

export function layoutOf(folder: string) {
  const tree = join(folder, 'tree');
  const files = join(tree, 'files');
  return {
    folder,
    /** What an image holds. */
    tree,
    files,
    workspace: join(files, WORKSPACE_NAME),
    home: join(files, 'home'),
    tmp: join(folder, 'tmp'),
    /** Read-only inside: links to programs; the text of each running command, and the certificates to trust. */
    bin: join(folder, 'bin'),
    commands: join(folder, 'cmd'),
    /** The rest is the helper's own, and invisible inside. */
    runtime: join(folder, 'run'),
    /** A link to the image in use. */
    image: join(folder, 'image'),
  };
}

/** On Linux, sandboxes lie beside the images, so that one can become the other by a rename. */
function parentFolder(home: string): string {
  if (onLinux) return join(realPath(home), 'sandboxes');
  // Sockets are made below this folder, and their paths are limited to about 100 bytes.
  const preferred = realPath(tmpdir());
  return /^[\w./-]{1,36}$/.test(preferred) ? preferred : realPath('/tmp');
}

const installationPrefix = (home: string) => `beavers-${hash('sha256', realPath(home)).slice(0, 8)}-`;

export function newFolderPath(home: string): string {
  return join(parentFolder(home), installationPrefix(home) + randomBytes(6).toString('base64url'));
}

export function sandboxFolders(home: string): string[] {
  const [parent, prefix] = [parentFolder(home), installationPrefix(home)];
  const names = existsSync(parent) ? readdirSync(parent) : [];
  return names.filter((name) => name.startsWith(prefix) && !name.endsWith(CLAIM)).map((name) => join(parent, name));
}

/** Through /proc, the socket has a short path however long the home's is. */
async function withClaimSocket<Result>(folder: string, use: (path: string) => Promise<Result>): Promise<Result> {
  if (!onLinux) return use(folder + CLAIM);
  const parent = openSync(dirname(folder), 'r');
  return use(`/proc/self/fd/${parent}/${basename(folder)}${CLAIM}`).finally(() => closeSync(parent));
}

/** The socket answers for exactly as long as this process lives, which a process id cannot promise. */
export async function claimFolder(folder: string): Promise<void> {
  const options = { recursive: true, mode: 0o700 };
  mkdirSync(dirname(folder), options);
  await withClaimSocket(folder, (path) => once(createServer((visitor) => visitor.destroy()).listen(path), 'listening'));
  // Not recursive: in a shared temporary folder, one that exists already is somebody else's.
  mkdirSync(folder, { mode: options.mode });
  const { workspace, home, tmp, bin, commands, runtime } = layoutOf(folder);
  for (const path of [workspace, home, tmp, bin, commands, runtime]) mkdirSync(path, options);
}

export async function removeFolder(folder: string): Promise<void> {
  // Unlike fs.rm, these cope with trees deeper than the longest path. Read-only folders need the second pass.
  const script = 'rm -rf "$1" || { chmod -R u+rwX "$1"; rm -rf "$1"; }; rm -f "$2"';
  const args = ['-c', script, 'sh', folder, folder + CLAIM];
  await once(spawn('/bin/sh', args, { cwd: '/', env: HOST_SHELL.env, stdio: 'ignore' }), 'exit');
}

/** Removes what this installation's helpers left when they were killed. A failure waits for the next time. */
export async function removeAbandonedFolders(home: string): Promise<void> {
  await Promise.allSettled(
    sandboxFolders(home).map(async (folder) => (await isAbandoned(folder)) && removeFolder(folder)),
  );
}

async function isAbandoned(folder: string): Promise<boolean> {
  const stats = await lstat(folder);
  if (!stats.isDirectory() || stats.uid !== process.getuid?.()) return false;
  return withClaimSocket(folder, async (path) => {
    const socket = connect(path);
    try {
      await once(socket, 'connect');
      return false;
    } catch (error) {
      return ['ECONNREFUSED', 'ENOENT'].includes((error as NodeJS.ErrnoException).code ?? '');
    } finally {
      socket.destroy();
    }
  });
}
