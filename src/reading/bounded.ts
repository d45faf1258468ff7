/** The most text that one read tool returns, before its heading and its note about the rest. */
export const RESULT_CHARACTERS = 12_000;

/** The leading lines that fit in one result. Always at least one, so that paging makes progress. */
export function fitting(lines: readonly string[], limit = RESULT_CHARACTERS): string[] {
  let size = 0;
  const end = lines.findIndex((line) => {
    size += line.length + 1;
    return size > limit;
  });
  return end === -1 ? [...lines] : lines.slice(0, Math.max(end, 1));
}

/** One result's worth of lines from `offset`, with a note on how to get the rest. */
export function page(lines: readonly string[], offset = 0): string {
  if (offset > 0 && offset >= lines.length) {
    throw new Error(`offset ${offset} is past the end: there are ${lines.length} lines.`);
  }
  const shown = fitting(lines.slice(offset));
  const next = offset + shown.length;
  const rest = next < lines.length ? [`[cut: ${lines.length - next} more lines. Call again with offset=${next}]`] : [];
  return [...shown, ...rest].join('\n');
}
