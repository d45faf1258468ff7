import type { CommittedNotes } from '../../../ports/committed-notes.ts';
import type { Passage } from '../../../ports/note-index.ts';
import { EXCERPT_CHARS, passagesOf, render } from './passages.ts';
import { queryTermsOf, termsOf } from './terms.ts';

/** Ranks by rare shared words, reading every note. */
export async function scan(notes: CommittedNotes, query: string, sees: (path: string) => boolean) {
  const found: { path: string; text: string; terms: Set<string> }[] = [];
  for (const [path, id] of await notes.list()) {
    if (!sees(path)) continue;
    const groups: Passage[][] = [];
    for (const passage of passagesOf(await notes.read(id))) {
      const last = groups.at(-1);
      if (last?.[0]?.section === passage.section && render([...last, passage]).length <= EXCERPT_CHARS)
        last.push(passage);
      else groups.push([passage]);
    }
    for (const text of groups.map(render)) found.push({ path, text, terms: new Set(termsOf(`${path} ${text}`)) });
  }
  const weights = queryTermsOf(query.slice(0, 1000)).map((term) => {
    return { term, weight: Math.log(1 + found.length / found.filter(({ terms }) => terms.has(term)).length) };
  });
  return found
    .map((one) => ({
      ...one,
      score: weights.reduce((sum, { term, weight }) => sum + (one.terms.has(term) ? weight : 0), 0),
    }))
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .slice(0, 5)
    .map(({ path, text }) => ({ path, text }));
}
