import { randomUUID } from 'node:crypto';
import { constants, createReadStream } from 'node:fs';
import { open, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

/** Writes only to a file that it has just made, and then renames it, which follows no link. */
export async function putIn(workspace: string, hostFile: string, name: string, removeFolder: () => Promise<unknown>) {
  const [arriving, target] = [join(workspace, `.arriving-${randomUUID()}`), join(workspace, name)];
  try {
    await using file = await open(arriving, constants.O_WRONLY | constants.O_CREAT | constants.O_EXCL);
    await file.chmod(0o644);
    await writeFile(file, createReadStream(hostFile));
    await rename(arriving, target).catch(async (error: NodeJS.ErrnoException) => {
      if (error.code !== 'EISDIR') throw error;
      await removeFolder();
      await rename(arriving, target);
    });
  } catch (error) {
    await rm(arriving, { force: true });
    throw new Error(`Cannot put ${name} into the sandbox: ${(error as Error).message}`);
  }
}
