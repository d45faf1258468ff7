const SILENT = /^\W*\[SILENT\]\W*$/i;

/** Models dress the word in Markdown, or give their reasons before it. In the middle of a message it is only quoted. */
export function isSilent(answer: string): boolean {
  const lines = answer.trim().split('\n');
  return [lines[0], lines.at(-1)].some((line = '') => SILENT.test(line));
}
