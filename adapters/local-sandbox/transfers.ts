import { randomUUID } from 'node:crypto';
import { constants, createReadStream } from 'node:fs';
import { type FileHandle, open, rename, rm, writeFile } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { assertPlainName } from '../sandboxing/names.ts';
import { inWorkspace } from '../sandboxing/paths.ts';
import { WORKSPACE_NAME } from './folders.ts';

/** Without O_NONBLOCK, opening a FIFO waits for a writer. */
const READ = constants.O_RDONLY | constants.O_NONBLOCK;
const CREATE = constants.O_WRONLY | constants.O_CREAT | constants.O_EXCL;
const MACOS_NOFOLLOW_ANY = 0x2000_0000;

const onMac = process.platform === 'darwin';

/** Node has no openat. Going through /proc names a file relative to a folder that is already held. */
const below = (folder: FileHandle, name: string) => `/proc/self/fd/${folder.fd}/${name}`;

/** Every check is made on the opened file, so a running command cannot swap it afterwards. */
export async function takeOut(files: string, path: string, hostFile: string, maxBytes: number): Promise<void> {
  const refusal = (reason: string) => new Error(`Cannot take ${path} out of the sandbox: ${reason}.`);
  const source = inWorkspace(join(files, WORKSPACE_NAME), path);
  await using file = await openWithoutLinks(files, source).catch((error: NodeJS.ErrnoException) => {
    throw refusal(error.code === 'ENOENT' ? 'it does not exist' : `it is not a regular file (${error.code})`);
  });
  const stats = await file.stat();
  if (!stats.isFile() || stats.nlink > 1) throw refusal('it is not a regular file');
  if (stats.size > maxBytes) throw refusal(`it has ${stats.size} bytes, and the limit is ${maxBytes}`);
  const content = stats.size > 0 ? file.createReadStream({ end: stats.size - 1 }) : '';
  await writeFile(hostFile, content, { mode: 0o600 }).catch(async (error: unknown) => {
    await rm(hostFile, { force: true });
    throw error;
  });
}

/** Writes only to a file that it has just made, and then renames it, which follows no link. */
export async function putIn(files: string, hostFile: string, name: string, removeFolder: () => Promise<unknown>) {
  assertPlainName(name);
  const refuse = (error: Error): never => {
    throw new Error(`Cannot put ${name} into the sandbox: ${error.message}`);
  };
  const path = join(files, WORKSPACE_NAME);
  await using workspace = await openWithoutLinks(files, path).catch(refuse);
  const place = (entry: string) => (onMac ? join(path, entry) : below(workspace, entry));
  const arriving = place(`.arriving-${randomUUID()}`);
  await using file = await open(arriving, CREATE | (onMac ? MACOS_NOFOLLOW_ANY : 0)).catch(refuse);
  try {
    await writeFile(file, createReadStream(hostFile));
    await file.chmod(0o644);
    await rename(arriving, place(name)).catch(async (error: NodeJS.ErrnoException) => {
      if (error.code !== 'EISDIR') throw error;
      await removeFolder();
      await rename(arriving, place(name));
    });
  } catch (error) {
    await rm(arriving, { force: true });
    refuse(error as Error);
  }
}

async function openWithoutLinks(root: string, path: string): Promise<FileHandle> {
  if (onMac) return open(path, READ | MACOS_NOFOLLOW_ANY);
  let held = await open(root, READ | constants.O_NOFOLLOW);
  for (const part of relative(root, path).split('/')) {
    const parent = held;
    held = await open(below(parent, part), READ | constants.O_NOFOLLOW).finally(() => parent.close());
  }
  return held;
}
