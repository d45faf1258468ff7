import { isDeepStrictEqual } from 'node:util';
import { parse, TomlError } from 'smol-toml';
import { lineEndingOf } from './env-file.ts';

type Table = Record<string, unknown>;

/** For a line that does not parse: undoes what a word processor, or the habit of another format, did to it. */
function mended(line: string): string {
  const spaced = line
    .replace(/^[^=]*=?\s*|\s+$/g, (part) => part.replace(/[^\S\t]/g, ' ').replaceAll('\u200b', ''))
    .replace(/^(\s*)export\s+(?=\w)/, '$1')
    .replace(/^(\s*[\w.-]+)\s*:(?=\s*\S)/, '$1 =');
  if (spaced !== line) return spaced;
  return /[“”„]/.test(line) ? line.replace(/[“”„]/g, '"') : line.replace(/[‘’]/g, "'");
}

/** The line is not quoted, since it may hold a pasted token. */
function fixFor(line: string, complaint: string): string {
  if (/redefine/.test(complaint)) return 'It is set earlier in the file too: keep one';
  if (/^\s*\[/.test(line)) return 'Write a section as [limits], with quotes around a name such as [repos."acme/api"]';
  if (/^\s*(BEAVERS|SLACK|GITHUB|ANTHROPIC|OPENAI)_/.test(line)) return 'Move that variable to .env, beside this file';
  if (/=\s*(true|false|yes|no|on|off)\s*(#|$)/i.test(line)) return 'Write true or false, in lower case';
  if (/=[\s[]*[A-Za-z@/~]/.test(line)) return 'Put text in quotes, as in coder = "codex"';
  if (/escape/.test(complaint)) return "Put text that has a backslash in 'single quotes'";
  return 'Write key = value, close every quote and bracket, and part the items of a list with commas';
}

export function parseToml(text: string, file: string): Table {
  // Inside a command of several lines, a carriage return would reach the shell.
  const lines = text.replace(/^\ufeff/, '').split(/\r\n?|\n/);
  for (;;) {
    try {
      return parse(lines.join('\n'));
    } catch (error) {
      if (!(error instanceof TomlError)) throw error;
      const line = lines[error.line - 1] ?? '';
      const complaint = error.message.split('\n')[0]?.replace('Invalid TOML document: ', '') ?? '';
      if (mended(line) === line)
        throw new Error(`${file}, line ${error.line}: ${complaint}. ${fixFor(line, complaint)}.`);
      lines[error.line - 1] = mended(line);
    }
  }
}

export const valueAt = (table: unknown, path: string): unknown =>
  path.split('.').reduce((inner, key) => (inner as Table | undefined)?.[key], table);

/** Each way in which the setting might be written into this text. */
function* edits(text: string, path: string, value: string): Generator<string> {
  const [key, section] = path.split('.').reverse();
  const ending = lineEndingOf(text);
  const assigned = String.raw`(\b${key}["']?\s*[=:]\s*)(\[(?:#.*$|[^\]#])*\]|["'“].*?["'”])`;
  for (const { index, 0: whole, 1: head } of text.matchAll(new RegExp(assigned, 'gm'))) {
    yield text.slice(0, index) + head + value + text.slice(index + whole.length);
  }
  if (section) {
    const line = `${ending}${key} = ${value}`;
    yield text.replace(new RegExp(String.raw`^\s*\[\s*${section}\s*\].*`, 'm'), (header) => header + line);
    yield `${text}${/(^|[\r\n])$/.test(text) ? '' : ending}${text && ending}[${section}]${line}${ending}`;
    yield text.replace(new RegExp(String.raw`^\s*${section}\s*=\s*\{`, 'm'), (head) => `${head} ${key} = ${value},`);
  }
  yield text.replace(/^\ufeff?/, (mark) => `${mark}${path} = ${value}${ending}`);
}

/** Sets `key` or `section.key`, and keeps the comments and other lines. The edit is proved by reading it back. */
export function withList(text: string, file: string, path: string, items: string[]): string {
  const value = `[${items.map((item) => JSON.stringify(item)).join(', ')}]`;
  const [key = '', section] = path.split('.').reverse();
  const before = parseToml(text, file);
  const change = section ? { [section]: { ...(before[section] as Table), [key]: items } } : { [key]: items };
  const wanted = structuredClone({ ...before, ...change });
  for (const edited of edits(text, path, value)) {
    try {
      if (isDeepStrictEqual(structuredClone(parseToml(edited, file)), wanted)) return edited;
    } catch {
      // That way does not suit this file.
    }
  }
  throw new Error(`${file} could not be edited safely. Set ${path} = ${value} in it by hand.`);
}
