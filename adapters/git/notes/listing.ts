import pLimit from 'p-limit';
import { git } from '../git.ts';
import type { ObjectReader } from '../object-reader.ts';
import { parseRawDiff } from '../raw-diff.ts';
import { isNote, NOTE_BYTES } from './files.ts';

export interface Listing {
  head: string;
  ids: ReadonlyMap<string, string>;
}

/** An id is missing where the file is. */
export interface IdChange {
  path: string;
  from?: string;
  to?: string;
}

/** Reads git's raw diff format. A link or a submodule counts as no file. */
export function rawChanges(raw: string): IdChange[] {
  const fileId = (mode: string, id: string) => (mode.startsWith('100') ? id : undefined);
  return parseRawDiff(raw).map(({ path, oldMode, oldId, mode, id }) => ({
    path,
    from: fileId(oldMode, oldId),
    to: fileId(mode, id),
  }));
}

export type Listings = ReturnType<typeof listings>;

/** The notes of the last commit, listed again only when someone else has committed. */
export function listings(cwd: string, objects: ObjectReader) {
  const oneAtATime = pLimit(1);
  let last: Listing | undefined;
  let expected: Listing | undefined;

  async function current(): Promise<Listing> {
    const head = (await objects('HEAD'))?.id;
    if (!head)
      throw new Error(`The git repository in ${cwd} has no commit. Commit something there, or remove its .git.`);
    if (expected?.head === head) last = expected;
    if (last?.head !== head) {
      const tree = await git(['ls-tree', '-r', '-z', head], { cwd });
      const files = tree.matchAll(/(?<=^|\0)100\d+ blob (\w+)\t([^\0]+)/g);
      const ids = new Map(files.map(([, id = '', path = '']) => [path, id] as const).filter(([path]) => isNote(path)));
      last = { head, ids };
    }
    return last;
  }

  return {
    current: () => oneAtATime(current),

    /** Spares the listing of a commit that is about to land. */
    expect(parent: Listing, head: string, changes: IdChange[]): void {
      const ids = new Map(parent.ids);
      for (const { path, to } of changes) {
        if (to) ids.set(path, to);
        else ids.delete(path);
      }
      expected = { head, ids };
    },

    /** A file over the limit, which only git itself can have committed, reads as empty. */
    async read(id: string): Promise<string> {
      const blob = await objects(id);
      if (!blob) throw new Error(`The git repository in ${cwd} is damaged. Run git fsck there.`);
      return blob.size > NOTE_BYTES ? '' : (blob.bytes?.toString() ?? '');
    },
  };
}
