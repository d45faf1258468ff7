import { readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Locks } from '../../ports/locks.ts';
import { borrowings } from './borrowing.ts';
import { asFolderName } from './mirrors.ts';

/** Removes the mirrors that are not listed, not borrowed from and not opened since `before`. Returns their names. */
export async function removeSpareMirrors(
  { root, stages, locks }: { root: string; stages: string; locks: Locks },
  listed: string[],
  before: number,
): Promise<string[]> {
  const starts = listed.map((entry) => asFolderName(entry.replace(/\/\*$/, '')).toLowerCase());
  const isListed = (name: string) => starts.some((start) => name.toLowerCase().startsWith(`${start}-`));
  const borrowed = new Set((await borrowings(stages)).map(({ mirror }) => mirror));
  const removed: string[] = [];
  for (const name of await readdir(root).catch(() => [])) {
    if (isListed(name) || borrowed.has(name)) continue;
    await locks.hold(name, async () => {
      if ((await stat(join(root, name))).mtimeMs >= before) return;
      await rm(join(root, name), { recursive: true, force: true });
      removed.push(name);
    });
  }
  return removed;
}
