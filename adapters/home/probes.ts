import { existsSync, openSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Volume, volumeOf } from './volume.ts';

const MOUNTS = '/proc/self/mountinfo';
const SQLITE_BUSY = 5;

export const volumeAt = (home: string): Volume =>
  volumeOf(realpathSync(home), existsSync(MOUNTS) ? readFileSync(MOUNTS, 'utf8') : '');

/** Returns a check that the home, and these open files in it, are still the ones that were there at the start. */
export function watchHome(home: string, openFiles: string[]): () => Promise<'ok' | 'missing' | 'replaced'> {
  // Held open, so that a new folder cannot be given its inode.
  openSync(home, 'r');
  const originals = [home, ...openFiles].map((path) => ({ path, was: statSync(path, { bigint: true }) }));
  return async () => {
    for (const { path, was } of originals) {
      const now = await stat(path, { bigint: true }).catch(() => undefined);
      if (!now) return 'missing';
      if (now.dev !== was.dev || now.ino !== was.ino) return 'replaced';
    }
    return 'ok';
  };
}

/** Writes where a note goes and where a commit goes, and leaves nothing. */
export async function tryWriting(memory: string): Promise<void> {
  for (const folder of [memory, join(memory, '.git')]) {
    const file = join(folder, '.beavers-health');
    const remove = () => rm(file, { force: true });
    await remove();
    await writeFile(file, 'ok\n', { flag: 'wx', mode: 0o600, flush: true }).finally(remove);
  }
}

/** SQLite waits for another writer by stopping this whole process. This waits without doing so. */
export async function untilUnlocked(file: string, signal: AbortSignal): Promise<void> {
  // Opening it would make it.
  await stat(file);
  using sqlite = new DatabaseSync(file, { timeout: 0 });
  for (;;) {
    try {
      return sqlite.exec('begin immediate; rollback');
    } catch (error) {
      if (((error as { errcode: number }).errcode & 0xff) !== SQLITE_BUSY) throw error;
      await sleep(50, undefined, { signal });
    }
  }
}
