/** Undefined for broken JSON. The parser's own message would quote the text, which may hold tokens. */
export function parseJson(text = ''): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
