import type { Passage } from '../../../ports/note-index.ts';
import { queryTermsOf } from './terms.ts';

const WEIGHTS = { label: 0.1, first: 0.04, question: -0.05 };
/** As in `- billing: …`, `**Owner:** …` or a table's first cell. */
const LABEL = /^([^:|\n]{1,40}):[\s*_]|^\|([^|\n]{1,40})\|/;

/**
 * What a passage's form adds to its score. A label names what it is about, the first of a section tends to sum that up,
 * and one that ends in a question tends to leave the answer to the next.
 */
export function cuesOf({ text }: Passage, isFirst: boolean, queryTerms: string[]): number {
  const [, beforeColon, firstCell] = LABEL.exec(text) ?? [];
  const label = queryTermsOf(beforeColon ?? firstCell ?? '');
  const isNamed = label.length > 0 && label.every((term) => queryTerms.includes(term));
  const asks = /[?？؟]$/.test(text.trimEnd());
  return (isNamed ? WEIGHTS.label : 0) + (isFirst ? WEIGHTS.first : 0) + (asks ? WEIGHTS.question : 0);
}
