import { contentOf } from './markdown.ts';
import { isCore, type Reach, WORKSPACE_CORE } from './scopes.ts';

export const CORE_BYTES = 6 * 1024;

export interface CoreFile {
  path: string;
  text: string;
}

/** The lines that count: no comments, no front matter and no blank lines. */
export const contentLines = (text: string): string[] =>
  contentOf(text)
    .split('\n')
    .map((line) => line.trimEnd())
    .filter((line) => line !== '');

/** The core files within reach, in priority order. Of the repositories, those that the request names come first. */
export function coreFilesIn(paths: Iterable<string>, reach: Reach, request = ''): string[] {
  const order = [...reach.own.map((folder) => `${folder}/core.md`.toLowerCase()), ...WORKSPACE_CORE];
  const words = new Set(request.toLowerCase().match(/[\w.-]*\w/g));
  const rank = (path: string) => {
    const fixed = order.indexOf(path.toLowerCase());
    return fixed === -1 ? order.length + Number(!words.has(reach.scopeOf(path).split('/').at(-1) ?? '')) : fixed;
  };
  return Iterator.from(paths)
    .filter((path) => isCore(path) && reach.includes(path))
    .toArray()
    .sort()
    .sort((a, b) => rank(a) - rank(b));
}

const rendered = (files: CoreFile[]) =>
  files.flatMap(({ path, text }) =>
    contentLines(text).map((line, index) => (index === 0 ? `## ${path}\n${line}` : line)),
  );

export const coreBytes = (files: CoreFile[]): number =>
  rendered(files).reduce((sum, line) => sum + Buffer.byteLength(line) + 1, 0);

/** Whole lines in priority order, until the budget is spent. An unfilled file costs nothing. */
export function renderCore(files: CoreFile[], budget = CORE_BYTES): { text: string; whole: boolean } {
  const lines = rendered(files);
  let bytes = 0;
  const kept = lines.filter((line) => {
    bytes += Buffer.byteLength(line) + 1;
    return bytes <= budget;
  });
  return { text: kept.join('\n'), whole: kept.length === lines.length };
}
