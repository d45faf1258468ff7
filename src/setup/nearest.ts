import { closest, distance } from 'fastest-levenshtein';

/** The candidate that `word` is most like, whatever its case. A candidate that holds the word whole wins a far guess. */
export function nearest(word: string, candidates: readonly string[]): { name: string; close: boolean } | undefined {
  const lower = word.slice(0, 100).toLowerCase();
  const byLower = new Map(candidates.map((candidate) => [candidate.toLowerCase(), candidate]));
  const known = [...byLower.keys()];
  if (known.length === 0) return undefined;
  const best = closest(lower, known);
  const isTypo = distance(lower, best) <= Math.max(2, lower.length / 4);
  const related = known.filter((one) => lower.length > 2 && (one.includes(lower) || lower.includes(one)));
  const pick = isTypo || related.length === 0 ? best : closest(lower, related);
  return { name: byLower.get(pick) ?? pick, close: isTypo || related.length > 0 };
}
