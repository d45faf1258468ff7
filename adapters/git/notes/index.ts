import { existsSync } from 'node:fs';
import { cp, mkdir, readdir, readFile, realpath, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Locks } from '../../../ports/locks.ts';
import type { NoteHistory } from '../../../ports/note-history.ts';
import { git } from '../git.ts';
import { objectReader } from '../object-reader.ts';
import { noteHistory, START, type Surfaces } from './history.ts';
import { listings } from './listing.ts';
import { noteRemote, type RemoteSettings } from './remote.ts';
import { noteStore } from './store.ts';

export interface NoteSettings {
  folder: string;
  starter: string;
  locks: Locks;
  surfaces: Surfaces;
  remote?: RemoteSettings;
}

export async function openNotes({ folder, starter, locks, surfaces, remote: shared }: NoteSettings) {
  if (!existsSync(join(folder, '.git'))) await locks.hold('memory', () => create(folder, starter));
  const cwd = await realpath(folder);
  const objects = objectReader(cwd);
  const listed = listings(cwd, objects);
  const history = noteHistory(cwd, objects, listed, surfaces);
  if (!shared) return { store: noteStore(cwd, listed, locks), history };

  const remote = noteRemote(cwd, shared);
  const everywhere: Locks = {
    ...locks,
    hold: (name, work) => locks.hold(name, () => shared.replicas.claim(name, work)),
  };
  const store = noteStore(cwd, listed, everywhere, remote);
  // A writer is first brought level with the remote.
  const level = () => store.write(async () => {});
  await level();
  const sharedHistory: NoteHistory = {
    ...history,
    unannounced: () => level().then(history.unannounced),
    markAnnounced: (commit) =>
      everywhere.hold('memory', async () => {
        await history.markAnnounced(commit);
        if (surfaces[0] !== 'terminal') await remote.pushMark(`refs/announced/${surfaces[0]}`);
      }),
  };
  return { store, history: sharedHistory, level };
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
