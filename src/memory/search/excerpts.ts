import type { Passage } from '../../../ports/note-index.ts';
import type { NoteExcerpt } from '../../../ports/note-search.ts';
import { EXCERPT_CHARS, render } from './passages.ts';
import type { Scored } from './ranking.ts';
import type { Sections } from './sections.ts';

const MOST_EXCERPTS = 5;
/** A match much weaker than an excerpt's best is worth less than reading on from that one. */
const LEAST_SHARE_OF_BEST = 0.5;

interface Draft {
  path: string;
  section: number | undefined;
  leastScore: number;
  /** Its passages, best first. */
  ids: number[];
  text: string;
}

/** The passages in their own order, as runs of neighbours. */
function runsOf(sections: Sections, ids: number[]): Passage[][] {
  const runs: Passage[][] = [];
  for (const id of ids.toSorted((a, b) => a - b)) {
    const passage = sections.passage(id);
    if (!ids.includes(id - 1)) runs.push([]);
    if (passage) runs.at(-1)?.push(passage);
  }
  return runs;
}

/** Each passage, best first, joins an excerpt of its section or starts one. Their neighbours get the room that is left. */
export function excerptsOf(sections: Sections, ranked: Scored[]): NoteExcerpt[] {
  const drafts: Draft[] = [];
  const shown = new Set<number>();

  function add(draft: Draft, id: number): boolean {
    const text = render(...runsOf(sections, [...draft.ids, id]));
    if (text.length > EXCERPT_CHARS) return false;
    draft.ids.push(id);
    draft.text = text;
    shown.add(id);
    return true;
  }

  function widen(draft: Draft): void {
    // The loop also visits the ids that it adds, so the excerpt grows outwards until nothing more fits.
    for (const id of draft.ids)
      for (const offset of [1, -1])
        if (!shown.has(id + offset) && sections.reaches(id, offset)) add(draft, id + offset);
  }

  for (const { note, id, score, matches } of ranked) {
    const { path } = note;
    const section = sections.passage(id)?.section;
    const welcomes = (draft: Draft) => draft.path === path && draft.section === section && score >= draft.leastScore;
    if (drafts.some((draft) => welcomes(draft) && add(draft, id))) continue;
    if (!matches || drafts.length === MOST_EXCERPTS) continue;
    const draft = { path, section, leastScore: score * LEAST_SHARE_OF_BEST, ids: [], text: '' };
    if (add(draft, id)) drafts.push(draft);
  }

  drafts.forEach(widen);
  return drafts.map(({ path, text }) => ({ path, text }));
}
