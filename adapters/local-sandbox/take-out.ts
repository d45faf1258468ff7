import { constants } from 'node:fs';
import { type FileHandle, open, rm, writeFile } from 'node:fs/promises';
import { relative } from 'node:path';
import { inWorkspace } from '../sandboxing/paths.ts';

/** Without O_NONBLOCK, opening a FIFO waits for a writer. */
const READ = constants.O_RDONLY | constants.O_NONBLOCK;
const MACOS_NOFOLLOW_ANY = 0x2000_0000;

/** Every check is made on the opened file, so a running command cannot swap it afterwards. */
export async function takeOut(workspace: string, path: string, hostFile: string, maxBytes: number): Promise<void> {
  const refusal = (reason: string) => new Error(`Cannot take ${path} out of the sandbox: ${reason}.`);
  const file = await openWithoutLinks(workspace, inWorkspace(workspace, path)).catch((error: NodeJS.ErrnoException) => {
    throw refusal(error.code === 'ENOENT' ? 'it does not exist' : `it is not a regular file (${error.code})`);
  });
  try {
    const stats = await file.stat();
    if (!stats.isFile() || stats.nlink > 1) throw refusal('it is not a regular file');
    if (stats.size > maxBytes) throw refusal(`it has ${stats.size} bytes, and the limit is ${maxBytes}`);
    const content = stats.size > 0 ? file.createReadStream({ end: stats.size - 1 }) : '';
    await writeFile(hostFile, content, { mode: 0o600 }).catch(async (error: unknown) => {
      await rm(hostFile, { force: true });
      throw error;
    });
  } finally {
    await file.close();
  }
}

async function openWithoutLinks(workspace: string, path: string): Promise<FileHandle> {
  if (process.platform === 'darwin') return open(path, READ | MACOS_NOFOLLOW_ANY);
  // Node has no openat. Going through /proc opens each part relative to the folder already held.
  let held = await open(workspace, READ | constants.O_NOFOLLOW);
  for (const part of relative(workspace, path).split('/')) {
    const parent = held;
    held = await open(`/proc/self/fd/${parent.fd}/${part}`, READ | constants.O_NOFOLLOW).finally(() => parent.close());
  }
  return held;
}
