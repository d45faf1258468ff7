/** One assignment. `start` and `end` enclose its value as written, with any quotes. */
interface EnvEntry {
  name: string;
  value: string;
  line: number;
  start: number;
  end: number;
}

const BLANK = String.raw`(?:[^\S\r\n]|\u200b)*`;
const ASSIGNMENT = new RegExp(
  String.raw`${BLANK}(?:(?:export|set)[ \t]+)?([A-Za-z_][\w.-]*)${BLANK}[=:]${BLANK}`,
  'iy',
);
const REST_OF_LINE = /([^\r\n]*)(?:\r\n?|\n|$)/y;
// A quote that was left open must not swallow the lines up to the next one that opens.
const QUOTED = ['"', "'", '`'].map(
  (q) => new RegExp(String.raw`${q}(?:([^${q}\r\n]*)${q}|([^${q}]*)${q}(?=${BLANK}(?:#|$)))`, 'my'),
);
const SMART_QUOTED = [/["“”„]([^"“”\r\n]*)["“”]/y, /['‘’‚]([^'‘’\r\n]*)['‘’]/y];
const PEM = /\s*["'“‘]?(-----BEGIN [A-Z ]+-----[\w\s+/=\\]*-----END [A-Z ]+-----)["'”’]?/y;
const BARE = /((?:[^#\r\n]*[^#\s])?)/y;

function matchAt(pattern: RegExp, text: string, position: number) {
  pattern.lastIndex = position;
  return pattern.exec(text) ?? undefined;
}

function valueAt(text: string, start: number) {
  const match = [...QUOTED, PEM, ...SMART_QUOTED, BARE]
    .values()
    .map((form) => matchAt(form, text, start))
    .find(Boolean);
  const written = match?.[0] ?? '';
  const inner = (match?.[1] ?? match?.[2] ?? '').replace(/\r\n?/g, '\n').replaceAll('\u200b', '');
  const value = /^["“]/.test(written) ? inner.replaceAll('\\n', '\n') : inner;
  return { value: value.trim(), end: start + written.length, bare: written === match?.[1] };
}

function doubtAboutBare(value: string, following: string): string | undefined {
  if (/^["'“‘]/.test(value)) return 'opens a quote that is not closed. Close it';
  if (/^\$[({A-Z_]/.test(value)) return 'is taken as written, since no shell reads this file. Write the value itself';
  if (value && /^#\S/.test(following))
    return 'ends at its #, which starts a comment. To keep the rest, put it in quotes';
  return undefined;
}

/** Reads what Node's `parseEnv` reads, and what editors and other formats make of it. No doubt quotes a value. */
export function parseEnvFile(text: string): { entries: EnvEntry[]; doubts: string[] } {
  const entries: EnvEntry[] = [];
  const doubts: string[] = [];
  for (let position = 0, line = 1; position < text.length; line++) {
    const [head, name] = matchAt(ASSIGNMENT, text, position) ?? [];
    if (head && name) {
      const start = position + head.length;
      const { value, end, bare } = valueAt(text, start);
      entries.push({ name, value, line, start, end });
      const doubt = bare && doubtAboutBare(value, text.slice(end, end + 2));
      if (doubt) doubts.push(`line ${line}: the value ${doubt}.`);
      line += text.slice(start, end).split(/\r\n?|\n/).length - 1;
      position = end;
    }
    const [whole = '', rest = ''] = matchAt(REST_OF_LINE, text, position) ?? [];
    if (!name && !/^[\s\u200b]*(#|;|\/\/|$)/.test(rest)) {
      doubts.push(`line ${line}: this line is ignored. Write NAME=value, or start a comment with #.`);
    }
    position += whole.length;
  }
  return { entries, doubts };
}

function written(name: string, value: string): string {
  if (/^[\w@%+=:,./*-]*$/.test(value)) return value;
  if (!/["\\$`]/.test(value)) return `"${value.replaceAll('\n', '\\n')}"`;
  const quote = ["'", '`'].find((mark) => !value.includes(mark));
  if (!quote) throw new Error(`${name} holds every kind of quote, so .env cannot hold it. Set it in the environment.`);
  return quote + value + quote;
}

export const lineEndingOf = (text: string): string => /\r\n?|\n/.exec(text)?.[0] ?? '\n';

/** Changes the value where it stands, or else adds a line. Every other character is kept. */
export function withVariable(text: string, name: string, value: string): string {
  const entry = parseEnvFile(text).entries.findLast((one) => one.name.toUpperCase() === name);
  if (entry) {
    const after = text.slice(entry.end);
    return text.slice(0, entry.start) + written(name, value) + (after.startsWith('#') ? ' ' : '') + after;
  }
  const ending = lineEndingOf(text);
  return `${text}${/(^|[\r\n])$/.test(text) ? '' : ending}${name}=${written(name, value)}${ending}`;
}
