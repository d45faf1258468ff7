import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { HandEdit, Selection, Unreadable } from '../../../ports/note-store.ts';
import { gitBytes } from '../git.ts';
import { blobId, EVERYTHING, isMarkdown, LINK, readBytes, readText, statOf, walk } from './files.ts';
import type { Listings } from './listing.ts';

const UNDER_WAY = ['MERGE_HEAD', 'REVERT_HEAD', 'CHERRY_PICK_HEAD', 'BISECT_LOG', 'rebase-merge', 'rebase-apply'];
// Two saves within one tick of the file system's clock look the same, so a young file is always read.
const SETTLED_MS = 2000;

/** Why nothing may be committed now. A commit on no branch would be lost with the next checkout. */
export function whyBusy(root: string): string | undefined {
  if (UNDER_WAY.some((name) => existsSync(join(root, '.git', name))))
    return 'A merge or rebase is under way in the memory folder. Finish it first.';
  const isOnBranch = readFileSync(join(root, '.git/HEAD'), 'utf8').startsWith('ref:');
  return isOnBranch ? undefined : 'The memory folder is on no branch. Go back to one there, as with: git switch main';
}

const refused = (file: Unreadable): HandEdit => ({ path: file.path, version: file.problem, read: () => file });

function isFolder(file: string): boolean {
  try {
    return statSync(file).isDirectory();
  } catch {
    return false;
  }
}

/** Compares the disk with the last commit. It is asked before every request, so it starts no process unless they differ. */
export function handEditFinder(root: string, listings: Listings) {
  const hashed = new Map<string, { changedAt: number; inode: number; id: string }>();

  function idOnDisk(path: string, like: string): string | Unreadable | undefined {
    const stats = statOf(`${root}/${path}`);
    if (!stats) return path.includes('\ufffd') ? { path, problem: 'Its name is not UTF-8. Rename it.' } : undefined;
    const known = hashed.get(path);
    if (known?.changedAt === stats.ctimeMs && known.inode === stats.ino) return known.id;
    const bytes = readBytes(root, path);
    if ('problem' in bytes) return bytes;
    const id = blobId(bytes, like);
    if (Date.now() - stats.ctimeMs > SETTLED_MS) hashed.set(path, { changedAt: stats.ctimeMs, inode: stats.ino, id });
    return id;
  }

  async function ignoredAmong(paths: string[]): Promise<Set<string>> {
    if (paths.length === 0) return new Set();
    const input = paths.map((path) => `./${path}\0`).join('');
    const check = ['check-ignore', '--no-index', '-z', '--stdin'];
    const found = await gitBytes(check, { cwd: root, input, judgeByComplaint: true });
    return new Set(
      String(found)
        .split('\0')
        .map((path) => path.slice(2)),
    );
  }

  async function find(only: Selection = EVERYTHING): Promise<HandEdit[]> {
    const { head, ids } = await listings.current();
    const present = new Set<string>();
    const edits: HandEdit[] = [];
    const linked: Unreadable[] = [];
    const compare = (path: string) => {
      const id = idOnDisk(path, head);
      if (id === undefined) return;
      present.add(path);
      if (typeof id !== 'string') edits.push(refused(id));
      else if (id !== ids.get(path)) edits.push({ path, version: id, read: () => readText(root, path) });
    };
    const closed = await walk(root, only.folder, (path, entry) => {
      const isLinkedFolder = entry.isSymbolicLink() && only.folder(path) && isFolder(join(root, path));
      if (isLinkedFolder) linked.push({ path, problem: LINK });
      else if (isMarkdown(path) && only.file(path)) compare(path);
    });
    // What lies in a folder that cannot be entered has not been deleted.
    const unseen = [...closed, ...linked];
    edits.push(...unseen.map(refused));
    for (const path of ids.keys()) {
      if (present.has(path) || !only.file(path) || unseen.some((folder) => path.startsWith(`${folder.path}/`)))
        continue;
      hashed.delete(path);
      edits.push({ path, version: 'deleted', read: () => ({ path, text: undefined }) });
    }
    if (edits.length === 0 || whyBusy(root)) return [];
    const ignored = await ignoredAmong(edits.map(({ path }) => path).filter((path) => !ids.has(path)));
    return edits.filter(({ path }) => !ignored.has(path));
  }

  return { find, idOnDisk };
}
