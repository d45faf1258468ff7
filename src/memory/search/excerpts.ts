import type { IndexView, Passage } from '../../../ports/note-index.ts';
import type { NoteExcerpt } from '../../../ports/note-search.ts';
import { EXCERPT_CHARS, render } from './passages.ts';
import type { Scored } from './ranking.ts';

const MOST_EXCERPTS = 5;
const MOST_PASSAGES_EACH_WAY = 60;
/** Scores are raised to this power, so that one good passage is worth more than many fair ones. */
const SHARPNESS = 10;

type Placed = Passage & { id: number };

/** The passages that an excerpt could reach from this one: those of its section, up to any that is shown already. */
function surroundings(view: IndexView, { note, id }: Scored, shown: Set<number>): Placed[] {
  let [first, last] = [id, id];
  while (first > Math.max(note.first, id - MOST_PASSAGES_EACH_WAY) && !shown.has(first - 1)) first--;
  while (last < Math.min(note.first + note.passages - 1, id + MOST_PASSAGES_EACH_WAY) && !shown.has(last + 1)) last++;
  const passages = view.passages(first, last).map((passage, place) => ({ ...passage, id: first + place }));
  return passages.filter(({ section }) => section === passages[id - first]?.section);
}

/** Of the stretches that hold the passage `id` and fit an excerpt, the one that is worth most. */
function widen(passages: Placed[], id: number, worthOf: (id: number) => number): Placed[] {
  const centre = passages.findIndex((passage) => passage.id === id);
  const fits = (from: number, to: number) => render(passages.slice(from, to)).length <= EXCERPT_CHARS;
  let best = { stretch: passages.slice(centre, centre + 1), worth: 0 };
  for (let from = centre, to = passages.length; from >= 0 && fits(from, centre + 1); from--) {
    while (!fits(from, to)) to--;
    const stretch = passages.slice(from, to);
    // Among equals, the one that shows more, and has the match nearer its middle.
    const worth = stretch.reduce(
      (sum, passage) => sum + worthOf(passage.id) + 1e-6 / (1 + Math.abs(passage.id - id)),
      0,
    );
    if (worth > best.worth) best = { stretch, worth };
  }
  return best.stretch;
}

/** Widens the best passage that is not shown yet, until there are five excerpts. */
export function excerptsOf(view: IndexView, ranked: Scored[]): NoteExcerpt[] {
  const top = ranked[0]?.score || 1;
  const worth = new Map(ranked.map(({ id, score }) => [id, (score / top) ** SHARPNESS]));
  const shown = new Set<number>();
  const excerpts: NoteExcerpt[] = [];
  for (const passage of ranked) {
    if (!passage.matches || shown.has(passage.id)) continue;
    const stretch = widen(surroundings(view, passage, shown), passage.id, (id) => worth.get(id) ?? 0);
    for (const { id } of stretch) shown.add(id);
    if (excerpts.push({ path: passage.note.path, text: render(stretch) }) === MOST_EXCERPTS) break;
  }
  return excerpts;
}
