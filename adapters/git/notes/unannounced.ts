import { statSync } from 'node:fs';
import { join } from 'node:path';
import type { NoteHistory, Unannounced } from '../../../ports/note-history.ts';
import { gitLines } from '../git.ts';
import type { ObjectReader } from '../object-reader.ts';
import { droppedId } from './history.ts';
import { patientGit } from './patient-git.ts';

export const START = 'refs/announced/start';

/** Each surface keeps its own mark of what it has shown, and also skips what the surfaces after it have. */
export type Surfaces = [own: string, ...others: string[]];

/** How much of memory's history the owner has seen, which git refs mark. */
export function announcementMarks(
  cwd: string,
  objects: ObjectReader,
  surfaces: Surfaces,
): Pick<NoteHistory, 'unannounced' | 'markAnnounced'> {
  const marks = surfaces.map((surface) => `refs/announced/${surface}`);
  const [mark = ''] = marks;
  let allShownAt: string | undefined;

  async function markAnnounced(commit: string): Promise<void> {
    allShownAt = undefined;
    await patientGit(cwd, ['update-ref', mark, commit]);
  }

  async function unmarked(head: string, ...flags: string[]) {
    const order = ['--reverse', '--topo-order', '--timestamp', '--parents', ...flags];
    const lines = gitLines(['rev-list', ...order, '--ignore-missing', head, '--not', START, ...marks], { cwd });
    return Array.fromAsync(lines, (line) => {
      const [seconds, commit = '', parent] = line.split(' ');
      return { commit, at: Number(seconds) * 1000, parent };
    });
  }

  /**
   * A history that began elsewhere has no marks. A merge shows all that it brings. Otherwise what is older than this
   * repository is shown as one, and what was committed here is news as usual.
   */
  async function withHistoryFromElsewhere(head: string): Promise<Unannounced[]> {
    const line = await unmarked(head, '--first-parent');
    const seen = (await objects(mark))?.id ?? (await objects(START))?.id;
    // What the owner saw last is on a side branch, so no diff along this line would start from it.
    if (seen && line[0]?.parent !== seen && !(await droppedId(cwd, seen))) return [{ commit: head, from: seen }];
    const { birthtimeMs } = statSync(join(cwd, '.git'));
    const brought = line[0] && !line[0].parent ? line.findLastIndex(({ at }) => at <= birthtimeMs) : -1;
    return line
      .slice(Math.max(brought, 0))
      .map(({ commit }, index) => ({ commit, whole: brought >= 0 && index === 0 }));
  }

  async function sinceMarks(head: string): Promise<Unannounced[]> {
    const from = await droppedId(cwd, mark);
    if (from) return [{ commit: head, from }];
    const commits = await unmarked(head);
    return commits.some(({ parent }) => !parent)
      ? withHistoryFromElsewhere(head)
      : commits.map(({ commit }) => ({ commit }));
  }

  async function newsAt(head: string, lastShown?: string): Promise<Unannounced[]> {
    if (!lastShown || (await objects(mark))) return sinceMarks(head);
    // A clone takes no marks along.
    if (await objects(lastShown)) return markAnnounced(lastShown).then(() => sinceMarks(head));
    const start = (await objects(START))?.id;
    const begunHere = start && !(await droppedId(cwd, start)) ? [{ commit: start, anew: true }] : [];
    return [...begunHere, ...(await sinceMarks(head))];
  }

  return {
    markAnnounced,

    async unannounced(lastShown) {
      const head = (await objects('HEAD'))?.id;
      if (!head || head === allShownAt) return [];
      const news = await newsAt(head, lastShown);
      if (news.length === 0) allShownAt = head;
      return news;
    },
  };
}
