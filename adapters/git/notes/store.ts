import { existsSync, mkdirSync, readFileSync, renameSync, rmdirSync, rmSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Locks } from '../../../ports/locks.ts';
import type { NoteStore, NoteText } from '../../../ports/note-store.ts';
import { git } from '../git.ts';
import { makeCommit } from './commit.ts';
import { blobId, obstacleAt } from './files.ts';
import { filesIn } from './folder.ts';
import { handEditFinder, whyBusy } from './hand-edits.ts';
import type { IdChange, Listing, Listings } from './listing.ts';
import { patientGit } from './patient-git.ts';
import type { Remote } from './remote.ts';

/** Written before a commit lands, so that whoever holds the lock next can finish it. */
interface Journal {
  parent: string;
  commit: string;
  changes: IdChange[];
  writesFiles: boolean;
}

function removeWithEmptyFolders(file: string): void {
  rmSync(file);
  try {
    for (let folder = dirname(file); ; folder = dirname(folder)) rmdirSync(folder);
  } catch {
    // The first folder that holds something ends it, and memory's own holds .git.
  }
}

export function noteStore(cwd: string, listings: Listings, locks: Locks, remote?: Remote): NoteStore {
  const gitDir = join(cwd, '.git');
  const journalFile = join(gitDir, 'beavers-journal');
  const draft = join(gitDir, 'beavers-draft');
  const disk = handEditFinder(cwd, listings);

  /** Says whether the file is now as committed. An edit that came between is left alone. */
  async function place({ path, from, to }: IdChange, { parent, changes }: Journal): Promise<boolean> {
    const file = join(cwd, path);
    if (obstacleAt(cwd, path)) return false;
    // Waiting for the disk after each of many files would take minutes, and the commit has their text.
    if (to) await writeFile(draft, await listings.read(to), { flush: changes.length < 100 });
    const found = disk.idOnDisk(path, parent);
    if (found !== from) return found === to;
    mkdirSync(dirname(file), { recursive: true });
    if (to) renameSync(draft, file);
    else removeWithEmptyFolders(file);
    return true;
  }

  /** Safe to repeat. Says whether all of it took effect. */
  async function finish(journal: Journal): Promise<boolean> {
    const { parent, commit, changes, writesFiles } = journal;
    await patientGit(cwd, ['update-ref', 'HEAD', commit, parent]).catch(async (error) => {
      if ((await listings.current()).head === parent) throw error;
    });
    const { head, ids } = await listings.current();
    const landed = changes.filter(({ path, to }) => ids.get(path) === to);
    let whole = head === commit || landed.length === changes.length;
    if (writesFiles) for (const change of landed) whole = (await place(change, journal)) && whole;
    // Only so that a person's git sees a clean folder.
    const entries = landed.map(({ path, to }) => `${to ? `100644 ${to}` : `0 ${'0'.repeat(head.length)}`}\t${path}\0`);
    await patientGit(cwd, ['update-index', '-z', '--index-info'], entries.join(''));
    rmSync(journalFile);
    return whole;
  }

  async function record(files: NoteText[], message: string, basis?: Listing['ids']): Promise<string | undefined> {
    const listing = await listings.current();
    const busy = whyBusy(cwd);
    if (busy) throw new Error(busy);
    if (basis && basis !== listing.ids) return undefined;
    const [parent, writesFiles] = [listing.head, basis !== undefined];
    const changes = files.map(({ path, text }) => ({
      path,
      from: listing.ids.get(path),
      to: text === undefined ? undefined : blobId(Buffer.from(text), parent),
    }));
    const commit = await makeCommit(cwd, parent, files, message);
    if (writesFiles && changes.some(({ path, from }) => disk.idOnDisk(path, parent) !== from)) return undefined;
    if (remote && !(await remote.push(commit))) {
      await follow(remote);
      return undefined;
    }
    listings.expect(listing, commit, changes);
    const whole = await land({ parent, commit, changes, writesFiles });
    await remote?.agree(commit);
    return whole ? commit : undefined;
  }

  async function land(journal: Journal): Promise<boolean> {
    await writeFile(draft, JSON.stringify(journal), { flush: true });
    renameSync(draft, journalFile);
    return finish(journal);
  }

  /** Brings this copy and the remote level. */
  async function follow(shared: Remote): Promise<void> {
    const parent = (await listings.current()).head;
    if (whyBusy(cwd)) return;
    const commit = await shared.meet(parent);
    if (!commit) return follow(shared);
    if (commit !== parent) {
      const { notes, others } = await shared.changesBetween(parent, commit);
      await land({ parent, commit, changes: notes, writesFiles: true });
      const restore = [
        '--literal-pathspecs',
        'restore',
        '--source=HEAD',
        '--staged',
        '--worktree',
        '--pathspec-from-file=-',
        '--pathspec-file-nul',
      ];
      if (others.length > 0) await patientGit(cwd, restore, others.join('\0'));
    }
    await shared.agree(commit);
  }

  const write: NoteStore['write'] = (work) =>
    locks.hold('memory', async () => {
      if (existsSync(journalFile)) await finish(JSON.parse(readFileSync(journalFile, 'utf8')));
      if (remote) await follow(remote);
      return work({ adopt: record, commit: record });
    });

  return {
    committed: { list: async () => (await listings.current()).ids, read: listings.read },
    handEdits: disk.find,
    obstacle: (path) => obstacleAt(cwd, path),
    write,
    filesIn: (folder) => filesIn(folder, cwd),

    async tidy() {
      if (existsSync(journalFile)) await write(async () => {});
      await git(['gc', '--auto', '--quiet'], { cwd, config: { 'gc.autoDetach': 'false', 'gc.packRefs': 'false' } });
    },
  };
}
