import type { NoteCommit, NoteHistory, Unannounced } from '../../../ports/note-history.ts';
import { git, gitLines } from '../git.ts';
import type { ObjectReader } from '../object-reader.ts';
import { isNote } from './files.ts';
import { type Listings, rawChanges } from './listing.ts';

const LOG = ['log', '-z', '--format=%H%n%ct%n%P%n%s%n%b'];
const PATCH = ['--no-ext-diff', '--no-textconv', '--no-color', '-U1', '--shortstat', '--patch'];
const RAW = ['--raw', '-z', '--no-abbrev', '--no-renames'];
const MERGES = '--diff-merges=first-parent';

/** The commit's id if it exists, but is no longer in the current history. */
export const droppedId = async (cwd: string, commit: string): Promise<string> =>
  (await git(['rev-list', '-1', '--ignore-missing', commit, '--not', 'HEAD'], { cwd })).trim();

function entryOf(record: string): NoteCommit {
  const [commit = '', seconds, parents, subject = '', ...body] = record.split('\n');
  return { commit, at: Number(seconds) * 1000, subject, body: body.join('\n').trim(), first: !parents };
}

export function noteHistory(
  cwd: string,
  objects: ObjectReader,
  listings: Listings,
): Omit<NoteHistory, 'unannounced' | 'markAnnounced'> {
  async function* log(...selection: string[]): AsyncGenerator<NoteCommit> {
    for await (const record of gitLines([...LOG, ...selection], { cwd }, '\0')) yield entryOf(record);
  }

  async function comparing({ commit, from, whole }: Unannounced, format: string[]): Promise<string[]> {
    // The empty tree's id depends on the repository's kind of hash.
    const before = whole ? (await git(['hash-object', '-t', 'tree', '--stdin'], { cwd })).trim() : from;
    return before ? ['diff', ...format, before, commit] : ['show', ...format, '--format=', MERGES, commit];
  }

  const changesIn = async (change: Unannounced) =>
    rawChanges(await git(await comparing(change, RAW), { cwd })).filter(({ path }) => isNote(path));

  return {
    async *log({ since } = {}) {
      if (since === undefined) return yield* log();
      const seconds = Math.floor(since / 1000);
      // Mostly nothing is that new, which needs no process to tell.
      const newest = /^committer .* (\d+) \S+$/m.exec(String((await objects('HEAD'))?.bytes))?.[1];
      if (Number(newest) >= seconds) yield* log(`--since=@${seconds}`);
    },

    async *changes() {
      let entry: NoteCommit | undefined;
      let isPath = false;
      // After each commit come two fields for each file: its modes and ids, behind a colon, and its path.
      for await (const field of gitLines([...LOG, ...RAW, MERGES], { cwd }, '\0')) {
        if (isPath) {
          if (entry && isNote(field)) yield { entry, path: field };
          isPath = false;
        } else if (/^\n?:/.test(field)) isPath = true;
        else entry = entryOf(field);
      }
    },

    async find(id) {
      const commit = /^[0-9a-f]{4,64}$/i.test(id) ? (await objects(`${id}^{commit}`))?.id : undefined;
      return !commit || (await droppedId(cwd, commit)) ? undefined : (await Array.fromAsync(log('-1', commit)))[0];
    },

    async diff(change, characters) {
      let [summary, patch] = ['', ''];
      for await (const line of gitLines(await comparing(change, PATCH), { cwd })) {
        if (!summary) summary = line.trim();
        else if (patch.length + line.length > characters) return { summary, patch: patch.trim(), cut: true };
        else if (!/^(diff --git|index|(new|deleted) file mode|\\) /.test(line)) patch += `${line}\n`;
      }
      return { summary, patch: patch.trim(), cut: false };
    },

    paths: async (change) => (await changesIn(change)).map(({ path }) => path),

    versions: async (commit) =>
      Array.fromAsync(await changesIn({ commit }), async ({ path, from, to }) => ({
        path,
        before: from && (await listings.read(from)),
        after: to && (await listings.read(to)),
      })),
  };
}
