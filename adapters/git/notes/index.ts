import { existsSync, statSync } from 'node:fs';
import { cp, mkdir, readdir, readFile, realpath, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Locks } from '../../../ports/locks.ts';
import type { NoteHistory } from '../../../ports/note-history.ts';
import { git } from '../git.ts';
import { type ObjectReader, objectReader } from '../object-reader.ts';
import { noteHistory } from './history.ts';
import { listings } from './listing.ts';
import { noteRemote, type RemoteSettings } from './remote.ts';
import { noteStore } from './store.ts';
import { announcementMarks, START, type Surfaces } from './unannounced.ts';

export interface NoteSettings {
  folder: string;
  starter: string;
  locks: Locks;
  surfaces: Surfaces;
  remote?: RemoteSettings;
}

export async function openNotes({ folder, starter, locks, surfaces, remote: shared }: NoteSettings) {
  const objects = await repositoryReader(folder, starter, locks);
  const cwd = await realpath(folder);
  const listed = listings(cwd, objects);
  const history = { ...noteHistory(cwd, objects, listed), ...announcementMarks(cwd, objects, surfaces) };
  if (!shared) return { store: noteStore(cwd, listed, locks), history };

  const remote = noteRemote(cwd, shared);
  const everywhere: Locks = {
    ...locks,
    hold: (name, work) => locks.hold(name, () => shared.replicas.claim(name, work)),
  };
  const store = noteStore(cwd, listed, everywhere, remote);
  // A writer is first brought level with the remote.
  const level = () => store.write(async () => {});
  await level().catch(async (error) => {
    if (!(await remote.hasAgreed())) throw error;
    shared.onUnusable(error);
  });
  const sharedHistory: NoteHistory = {
    ...history,
    unannounced: (lastShown) => level().then(() => history.unannounced(lastShown)),
    markAnnounced: (commit) =>
      everywhere.hold('memory', async () => {
        await history.markAnnounced(commit);
        if (surfaces[0] !== 'terminal') await remote.pushMark(`refs/announced/${surfaces[0]}`);
      }),
  };
  return { store, history: sharedHistory, level, remoteFailingSince: remote.failingSince };
}

/**
 * A person may delete or replace the repository at any time. It is then begun again, since git would otherwise use one
 * that holds the home.
 */
async function repositoryReader(folder: string, starter: string, locks: Locks): Promise<ObjectReader> {
  let open: { identity: string; read: ObjectReader } | undefined;
  async function reader(): Promise<ObjectReader> {
    const stats = statSync(join(folder, '.git'), { throwIfNoEntry: false });
    // It may be on its way back from a backup, which a new folder would be in the way of.
    if (open && !existsSync(folder))
      throw new Error(`${folder} is gone. Put it back, or restart Beavers to begin anew.`);
    // Not the writers' lock, which the caller may hold.
    if (!stats) return locks.hold('memory-start', () => create(folder, starter)).then(reader);
    const identity = `${stats.ino} ${stats.birthtimeMs}`;
    if (open?.identity !== identity) open = { identity, read: objectReader(folder) };
    return open.read;
  }
  await reader();
  return async (name) => (await reader())(name);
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
