import { existsSync } from 'node:fs';
import { cp, mkdir, readdir, readFile, realpath, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Locks } from '../../../ports/locks.ts';
import { git } from '../git.ts';
import { objectReader } from '../object-reader.ts';
import { noteHistory, START, type Surfaces } from './history.ts';
import { listings } from './listing.ts';
import { noteStore } from './store.ts';

export interface NoteSettings {
  folder: string;
  starter: string;
  locks: Locks;
  surfaces: Surfaces;
}

export async function openNotes({ folder, starter, locks, surfaces }: NoteSettings) {
  if (!existsSync(join(folder, '.git'))) await locks.hold('memory', () => create(folder, starter));
  const cwd = await realpath(folder);
  const objects = objectReader(cwd);
  const listed = listings(cwd, objects);
  return { store: noteStore(cwd, listed, locks), history: noteHistory(cwd, objects, listed, surfaces) };
}

/** Builds the repository aside, so that a crash leaves none that is half made. Files already there are kept as they are. */
async function create(folder: string, starter: string): Promise<void> {
  if (existsSync(join(folder, '.git'))) return;
  const cwd = `${folder}.new`;
  await rm(cwd, { recursive: true, force: true });
  await mkdir(cwd, { recursive: true });
  // Written, not copied: a copy would keep the package's file modes.
  for (const name of await readdir(starter)) {
    await writeFile(join(cwd, name), await readFile(join(starter, name)));
  }
  await git(['init', '--quiet', '--template=', '--initial-branch=main'], { cwd });
  await git(['add', '--all'], { cwd });
  await git(['commit', '--quiet', '--message=Start memory'], { cwd });
  await git(['update-ref', START, 'HEAD'], { cwd });
  await mkdir(folder, { recursive: true });
  await cp(cwd, folder, { recursive: true, force: false, filter: (source) => source !== join(cwd, '.git') });
  await rename(join(cwd, '.git'), join(folder, '.git'));
  await rm(cwd, { recursive: true });
}
