import type { IndexView, Passage } from '../../../ports/note-index.ts';

export type Sections = ReturnType<typeof sectionsOf>;

/** Reads passages as they are needed, each once. */
export function sectionsOf(view: IndexView) {
  const known = new Map<number, Passage | undefined>();
  function passage(id: number): Passage | undefined {
    if (!known.has(id)) known.set(id, view.passages(id, id)[0]);
    return known.get(id);
  }
  /** Whether the passage that many places from `id` is under the same heading. No passage has the id between two notes. */
  function reaches(id: number, offset: number): boolean {
    if (offset === 0) return true;
    return reaches(id, offset - Math.sign(offset)) && passage(id + offset)?.section === passage(id)?.section;
  }
  return { passage, reaches };
}
