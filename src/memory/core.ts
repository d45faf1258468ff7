import type { Audience } from '../../ports/trigger.ts';

export const CORE_BYTES = 6 * 1024;
export const WORKSPACE_FILES = ['team.md', 'repositories.md', 'people.md'];

/** What was learned where not everyone can read is kept apart, and recalled only there. */
export const placeFile = ({ place }: Audience): string => `channels/${place.replace(/[^\w-]/g, '_')}/core.md`;

/** In priority order. The workspace's files are not for other organisations. */
export const filesFor = (audience: Audience): string[] => [
  placeFile(audience),
  ...(audience.external ? [] : WORKSPACE_FILES),
];

/** The lines that count: no comments, and no blank lines. */
export const contentLines = (text: string): string[] =>
  text
    .replace(/<!--[\s\S]*?-->/g, '')
    .split('\n')
    .map((line) => line.trimEnd())
    .filter((line) => line !== '');

/** Whole lines in priority order, until the budget is spent. An unfilled file costs nothing. */
export function renderCore(
  files: { path: string; text: string }[],
  budget = CORE_BYTES,
): { text: string; whole: boolean } {
  const lines = files.flatMap(({ path, text }) =>
    contentLines(text).map((line, index) => (index === 0 ? `## ${path}\n${line}` : line)),
  );
  let bytes = 0;
  const kept = lines.filter((line) => {
    bytes += Buffer.byteLength(line) + 1;
    return bytes <= budget;
  });
  return { text: kept.join('\n'), whole: kept.length === lines.length };
}
