import { constants, existsSync, lstatSync } from 'node:fs';
import { cp, mkdtemp, readdir, realpath, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Locks } from '../../ports/locks.ts';
import { messageOf } from '../text.ts';

export interface BackupParts {
  home: string;
  locks: Locks;
  pack(folder: string, descriptor: number): Promise<void>;
  unpack(descriptor: number, folder: string): Promise<void>;
  copyDatabase(file: string, to: string): void;
  demandKnownFormat(file: string, what: string): void;
  /** Makes each stage look for its mirror in the home that it lies in. Returns those mirrors' names. */
  relinkStages(stages: string): Promise<string[]>;
}

const DATABASE = 'beavers.db';
const MARK = 'beavers-backup.txt';
const SCRATCH = '.backup-';
/** Caches, and what belongs to running processes. Whatever else lies in the home is someone's own, and is saved. */
const LEFT_OUT = [
  'address',
  'cache',
  'coders',
  'files',
  'locks',
  'mirrors',
  'sandboxes',
  'upgrade',
  'warm',
  'lost+found',
];
const ARCHIVE = /\.(tar\.gz|tgz|\d+\.partial)$/;
const ATTEMPTS = 5;

/** A file can vanish between being listed and being read, as when a change ends or git packs its objects. */
async function copy(from: string, to: string, skips: (path: string) => boolean, attempt = 1): Promise<void> {
  if (!existsSync(from)) return;
  // Node cannot copy a dangling link over itself.
  const filter = (source: string, target: string) =>
    !skips(source) && !lstatSync(target, { throwIfNoEntry: false })?.isSymbolicLink();
  const options = { recursive: true, preserveTimestamps: true, verbatimSymlinks: true, filter };
  await cp(await realpath(from), to, { ...options, mode: constants.COPYFILE_FICLONE }).catch((error) =>
    error.code === 'ENOENT' && attempt < ATTEMPTS ? copy(from, to, skips, attempt + 1) : Promise.reject(error),
  );
}

/** In the home, which is private, has room, and lets a folder be moved into place in one step. */
function withScratch<T>({ home, locks }: BackupParts, use: (folder: string) => Promise<T>): Promise<T> {
  return locks.hold('backup', async () => {
    const remove = (folder: string) => rm(folder, { recursive: true, force: true });
    for (const name of await readdir(home)) if (name.startsWith(SCRATCH)) await remove(join(home, name));
    const folder = await mkdtemp(join(home, SCRATCH));
    return use(folder).finally(() => remove(folder));
  });
}

/** Safe while Beavers is serving. `beside` is the real path of the folder that the backup is written to. */
export function backUp(parts: BackupParts, descriptor: number, beside?: string): Promise<void> {
  const { home, locks } = parts;
  // Should that lie in the home, each backup would hold all those before it, and be twice the size of the last.
  const isBackup = (path: string) => dirname(path) === beside && ARCHIVE.test(path);
  return withScratch(parts, async (folder) => {
    const save = (...path: string[]) => copy(join(home, ...path), join(folder, ...path), isBackup);
    // Before the database and after it, so that the commits of every run in it are there, though runs begin and end.
    await save('changes');
    // Memory stands still meanwhile, so it holds just the writes that the database knows of.
    await locks.hold('memory', async () => {
      if (existsSync(join(home, DATABASE))) parts.copyDatabase(join(home, DATABASE), join(folder, DATABASE));
      await save('memory');
    });
    for (const name of await readdir(home)) {
      const isOwn = !LEFT_OUT.includes(name) && !name.startsWith(DATABASE) && !name.startsWith(SCRATCH);
      if (isOwn && name !== 'memory') await save(name);
    }
    for (const mirror of await parts.relinkStages(join(folder, 'changes')))
      await locks.hold(mirror, () => save('mirrors', mirror));

    await writeFile(join(folder, MARK), `A backup of Beavers, made at ${new Date().toISOString()}.\n`);
    await parts.pack(folder, descriptor);
  });
}

/** Replaces nothing, and changes nothing unless all of it can be restored. */
export function restore(parts: BackupParts, descriptor: number): Promise<void> {
  const { home } = parts;
  return withScratch(parts, async (folder) => {
    await parts.unpack(descriptor, folder).catch((error) => {
      throw new Error(`That could not be unpacked (${messageOf(error)}). Give a whole file from: beavers backup`);
    });
    const all = await readdir(folder);
    if (!all.includes(MARK)) throw new Error('That is not a backup of Beavers. Give a file from: beavers backup');
    if (all.includes(DATABASE)) parts.demandKnownFormat(join(folder, DATABASE), "The backup's database");

    const names = all.filter((name) => name !== MARK);
    const taken = [...names, `${DATABASE}-wal`].filter((name) => existsSync(join(home, name)));
    if (taken.length > 0) {
      throw new Error(
        `${home} already has ${taken.sort().join(', ')}, and nothing was restored. Move that home aside, or set BEAVERS_HOME to an empty folder.`,
      );
    }
    for (const name of names) await rename(join(folder, name), join(home, name));
  });
}
