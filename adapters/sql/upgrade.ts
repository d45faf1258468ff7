import { existsSync } from 'node:fs';
import { mkdir, readdir, rename, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { copyDatabase, DATABASE, demandKnownFormat, formatOf, KNOWN_FORMAT } from './database-file.ts';

const FOLDER = 'upgrade';
const BEFORE = 'before.db';

/** Returns the copy's path, or undefined if there is no database yet. */
export async function prepareUpgrade(home: string): Promise<string | undefined> {
  const [file, copy] = [join(home, DATABASE), join(home, FOLDER, BEFORE)];
  if (!existsSync(file)) return undefined;
  demandKnownFormat(file, file);
  await mkdir(join(home, FOLDER), { recursive: true });
  const partial = `${copy}.partial`;
  await rm(partial, { force: true });
  try {
    copyDatabase(file, partial);
    await rename(partial, copy);
  } finally {
    await rm(partial, { force: true });
  }
  return copy;
}

/** Puts the copy back only if this Beavers would refuse the database. Returns where that one then lies. */
export async function undoUpgrade(home: string): Promise<string | undefined> {
  const [file, copy] = [join(home, DATABASE), join(home, FOLDER, BEFORE)];
  if (!existsSync(file) || formatOf(file) <= KNOWN_FORMAT) return undefined;
  if (!existsSync(copy)) {
    throw new Error(
      `${file} has format ${formatOf(file)}, and there is no copy from before the upgrade. Restore a backup, or use a newer Beavers.`,
    );
  }
  demandKnownFormat(copy, copy);
  const aside = join(home, FOLDER, `undone-${new Date().toISOString().replaceAll(':', '')}.db`);
  copyDatabase(file, aside);
  // A log that was left behind would be applied to the copy.
  for (const suffix of ['-wal', '-shm']) await rm(file + suffix, { force: true });
  await rename(copy, file);
  return aside;
}

export async function removeUpgradeCopies(home: string, before: number): Promise<void> {
  for (const name of await readdir(join(home, FOLDER)).catch(() => [])) {
    const file = join(home, FOLDER, name);
    if ((await stat(file)).mtimeMs < before) await rm(file, { force: true });
  }
}
