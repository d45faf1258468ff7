import type { NoteCommit, NoteHistory } from '../../../ports/note-history.ts';
import { git, gitLines } from '../git.ts';
import type { ObjectReader } from '../object-reader.ts';
import { isNote } from './files.ts';
import { type Listings, rawChanges } from './listing.ts';
import { patientGit } from './patient-git.ts';

export const START = 'refs/announced/start';
const DIFF = ['--no-ext-diff', '--no-textconv', '--no-color', '-U1', '--shortstat', '--patch'];
const ALONE = ['--format=', '--diff-merges=first-parent'];

/** Each surface keeps its own mark of what it has shown, and also skips what the surfaces after it have. */
export type Surfaces = [own: string, ...others: string[]];

export function noteHistory(cwd: string, objects: ObjectReader, listings: Listings, surfaces: Surfaces): NoteHistory {
  const marks = surfaces.map((surface) => `refs/announced/${surface}`);
  const [mark = ''] = marks;
  let allShownAt: string | undefined;

  async function* log(...selection: string[]): AsyncGenerator<NoteCommit> {
    let lines: string[] = [];
    for await (const line of gitLines(['log', '--format=%H%n%ct%n%P%n%s%n%b%n%x00', ...selection], { cwd })) {
      if (line !== '\0') {
        lines.push(line);
        continue;
      }
      const [commit = '', seconds, parents, subject = '', ...body] = lines;
      yield { commit, at: Number(seconds) * 1000, subject, body: body.join('\n').trim(), first: !parents };
      lines = [];
    }
  }

  async function changesIn(commit: string) {
    const raw = await git(['show', ...ALONE, '--raw', '-z', '--no-abbrev', '--no-renames', commit], { cwd });
    return rawChanges(raw).filter(({ path }) => isNote(path));
  }

  const isDropped = async (commit: string) =>
    (await git(['rev-list', '-1', '--ignore-missing', commit, '--not', 'HEAD'], { cwd })).trim();

  return {
    async *log({ since } = {}) {
      if (since === undefined) return yield* log();
      const seconds = Math.floor(since / 1000);
      // Mostly nothing is that new, which needs no process to tell.
      const newest = /^committer .* (\d+) \S+$/m.exec(String((await objects('HEAD'))?.bytes))?.[1];
      if (Number(newest) >= seconds) yield* log(`--since=@${seconds}`);
    },

    async find(id) {
      const commit = /^[0-9a-f]{4,64}$/i.test(id) ? (await objects(`${id}^{commit}`))?.id : undefined;
      return !commit || (await isDropped(commit)) ? undefined : (await Array.fromAsync(log('-1', commit)))[0];
    },

    async diff({ commit, from }, characters) {
      const command = from ? ['diff', ...DIFF, from, commit] : ['show', ...DIFF, ...ALONE, commit];
      let [summary, patch] = ['', ''];
      for await (const line of gitLines(command, { cwd })) {
        if (!summary) summary = line.trim();
        else if (patch.length + line.length > characters) return { summary, patch: patch.trim(), cut: true };
        else if (!/^(diff --git|index|(new|deleted) file mode|\\) /.test(line)) patch += `${line}\n`;
      }
      return { summary, patch: patch.trim(), cut: false };
    },

    paths: async (commit) => (await changesIn(commit)).map(({ path }) => path),

    versions: async (commit) =>
      Array.fromAsync(await changesIn(commit), async ({ path, from, to }) => ({
        path,
        before: from && (await listings.read(from)),
        after: to && (await listings.read(to)),
      })),

    async unannounced() {
      const head = (await objects('HEAD'))?.id;
      if (!head || head === allShownAt) return [];
      const from = await isDropped(mark);
      if (from) return [{ commit: head, from }];
      const listing = ['rev-list', '--reverse', '--topo-order', '--ignore-missing', head, '--not', START, ...marks];
      const commits = await Array.fromAsync(gitLines(listing, { cwd }));
      if (commits.length === 0) allShownAt = head;
      return commits.map((commit) => ({ commit }));
    },

    async markAnnounced(commit) {
      allShownAt = undefined;
      await patientGit(cwd, ['update-ref', mark, commit]);
    },
  };
}
