import { glob, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';

const ABANDONED_LOCK_MS = 5000;

/** A killed git leaves lock files that would fail every later write. Says whether it removed any. */
export async function removeAbandonedLocks(gitDir: string): Promise<boolean> {
  let removed = false;
  for await (const name of glob(['*.lock', 'refs/**/*.lock'], { cwd: gitDir })) {
    const file = join(gitDir, name);
    if (Date.now() - (await stat(file)).mtimeMs < ABANDONED_LOCK_MS) continue;
    await rm(file, { force: true });
    removed = true;
  }
  return removed;
}
