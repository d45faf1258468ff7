import { diffArrays } from 'diff';

// Past this, a file has been rewritten, and lining its versions up would take too long.
const MOST_EDITS = 2000;

const linesOf = (text: string) => (text === '' ? [] : text.replace(/\r?\n$/, '').split(/\r?\n/));
const bare = (line: string) => line.trim();

/** For each line of `base`, whether `other` keeps it, and what it puts before it. One more place holds what follows them all. */
function align(base: string[], other: string[]) {
  const parts = diffArrays(base.map(bare), other.map(bare), { maxEditLength: MOST_EDITS });
  if (!parts) return undefined;
  const places = [...base, ''].map(() => ({ inserted: [] as string[], kept: undefined as string | undefined }));
  let [at, read] = [0, 0];
  for (const { added, removed, count } of parts) {
    for (let step = 0; step < count; step++) {
      const place = places[added ? at : at++];
      if (removed || !place) continue;
      const line = other[read++] ?? '';
      if (added) place.inserted.push(line);
      else place.kept = line;
    }
  }
  return places;
}

/**
 * `current` without the change from `before` to `after`, or undefined if later edits stand in the way. Memory is mostly
 * lists, where git would call two neighbouring facts a conflict.
 */
export function revertLines(before: string, after: string, current: string): string | undefined {
  const base = linesOf(after);
  const [back, later] = [align(base, linesOf(before)), align(base, linesOf(current))];
  if (!back || !later) return undefined;

  const comeBack = new Set(later.flatMap(({ inserted }) => inserted.map(bare)));
  const missing = (index: number) => back[index]?.inserted.filter((line) => !comeBack.has(bare(line))) ?? [];
  const restores = back.some((_, index) => missing(index).some(bare));
  const rewritten = base.some(
    (line, index) => bare(line) && back[index]?.kept === undefined && later[index]?.kept === undefined,
  );
  // The old fact would stand beside whatever replaced its replacement.
  if (restores && rewritten) return undefined;

  const lines = later.flatMap(({ inserted, kept }, index) => [
    ...missing(index),
    ...inserted,
    ...(kept !== undefined && back[index]?.kept !== undefined ? [kept] : []),
  ]);
  if (lines.join('\n') === linesOf(current).join('\n')) return current;
  return lines.map((line) => line + (current.includes('\r\n') ? '\r\n' : '\n')).join('');
}
