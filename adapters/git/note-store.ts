import { existsSync } from 'node:fs';
import { cp, mkdir, readdir, readFile, realpath, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join, resolve, sep } from 'node:path';
import type { Locks } from '../../ports/locks.ts';
import type { NoteStore } from '../../ports/note-store.ts';
import { removeAbandonedLocks } from './abandoned-locks.ts';
import { git, gitLines } from './git.ts';
import { objectReader } from './object-reader.ts';

export interface NoteStoreSettings {
  folder: string;
  starter: string;
  locks: Locks;
  /** Each surface keeps its own mark of what it has shown, and also skips what the surfaces after it have. */
  surfaces: [own: string, ...others: string[]];
}

const DIFF = ['--no-ext-diff', '--no-color', '-U1'];
const START = 'refs/announced/start';

export async function openNoteStore({ folder, starter, locks, surfaces }: NoteStoreSettings): Promise<NoteStore> {
  if (!existsSync(join(folder, '.git'))) await locks.hold('memory', () => create(folder, starter));
  const cwd = await realpath(folder);
  const objects = objectReader(cwd);

  async function inside(path: string): Promise<string> {
    const file = resolve(cwd, path);
    let existing = file;
    while (!existsSync(existing)) existing = dirname(existing);
    if (!file.startsWith(cwd + sep) || (await realpath(existing)) !== existing) {
      throw new Error(`${path} is a link or leaves the memory folder. Replace it with a plain file.`);
    }
    return file;
  }

  async function commit(path: string, text: string, message: string): Promise<void> {
    const file = await inside(path);
    const draft = join(cwd, '.git/beavers-draft');
    await mkdir(dirname(file), { recursive: true });
    await writeFile(draft, text, { flush: true });
    await rename(draft, file);
    await git(['add', '--force', '--', path], { cwd });
    await git(['commit', '--quiet', '--no-gpg-sign', '--file=-', '--only', '--', path], { cwd, input: message });
  }

  return {
    async committed(path) {
      const bytes = (await objects(`HEAD:${path}`))?.bytes;
      return bytes && new TextDecoder().decode(bytes);
    },

    async onDisk(path) {
      const file = await inside(path);
      if (!existsSync(file)) return undefined;
      const bytes = await readFile(file);
      try {
        return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
      } catch {
        throw new Error(`${path} is not UTF-8 text. Save it as UTF-8.`);
      }
    },

    write: (work) =>
      locks.hold('memory', async () => {
        await removeAbandonedLocks(join(cwd, '.git'));
        return work({ commit });
      }),

    async unannounced() {
      const shown = [START, ...surfaces.map((surface) => `refs/announced/${surface}`)];
      const mark = `refs/announced/${surfaces[0]}`;
      const dropped = (await git(['rev-list', '-1', '--ignore-missing', mark, '--not', 'HEAD'], { cwd })).trim();
      if (dropped) {
        const head = (await git(['rev-parse', 'HEAD'], { cwd })).trim();
        const diff = (await git(['diff', ...DIFF, dropped, head], { cwd })).trim();
        return [{ id: `${dropped}..${head}`, commit: head, subject: 'History was rewritten with git', body: '', diff }];
      }
      const listing = ['rev-list', '--reverse', '--ignore-missing', 'HEAD', '--not', ...shown];
      return Array.fromAsync(gitLines(listing, { cwd }), async (id) => {
        const show = ['show', ...DIFF, '--format=%s%x00%b%x00', id];
        const [subject = '', body = '', diff = ''] = (await git(show, { cwd })).split('\0');
        return { id, commit: id, subject, body: body.trim(), diff: diff.trim() };
      });
    },

    async markAnnounced(id) {
      await git(['update-ref', `refs/announced/${surfaces[0]}`, id], { cwd });
    },
  };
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
