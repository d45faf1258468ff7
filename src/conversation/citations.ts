import type { Span } from '../../ports/message.ts';
import type { Seen, SeenFile } from '../../ports/run.ts';
import { shortCommit } from '../text.ts';

interface Citation {
  /** As written, for showing one that fails. */
  label: string;
  start?: number;
  end?: number;
  names(file: SeenFile): boolean;
}

const LINES = /(?::L?|#L)(\d{1,7})(?:[-–]L?(\d{1,7})|:\d+)?/.source;
const WRITTEN = new RegExp(`^(.+?)${LINES}$`);
const COMMIT = /@([0-9a-f]{7,40})\b/;
const IN_PROSE = new RegExp(`(?<![\\p{L}\\p{N}_./@:-])[\\p{L}\\p{N}_./@:-]{1,300}?${LINES}(?!\\w)`, 'gu');
const PERMALINK =
  /^(https?:\/\/[^/]+\/[^/]+\/[^/]+)\/(?:blob|blame)\/([^/]+)\/([^?#]+)(?:\?[^#]*)?(?:#L(\d+)(?:C\d+)?(?:-L(\d+))?.*)?$/;
const LOOKS_LIKE_A_FILE =
  /^[^\s:]*\/[^\s]*\.[a-z]\w*[:#@]|^[\w.-]+\.(?!com|org|net|io|dev|local|internal)[a-z]{1,4}[:#@]/i;

const encodePath = (path: string) => path.split('/').map(encodeURIComponent).join('/');
const covers = ({ ranges }: SeenFile, { start, end = start }: Citation) =>
  start === undefined || end === undefined || (start <= end && ranges.some(([from, to]) => from <= start && end <= to));
const numberOf = (digits?: string) => (digits ? Number(digits) : undefined);
const lineSuffix = (start?: number, end?: number) => (start ? `:${start}${end && end !== start ? `-${end}` : ''}` : '');

/** `path:12-20`. The path may follow its repository's name, and either may carry `@commit`. */
function parseWritten(text: string): Citation | undefined {
  const commit = COMMIT.exec(text)?.[1] ?? '';
  const [, where, start, end] = WRITTEN.exec(text.replace(/^\.\//, '').replace(COMMIT, '')) ?? [];
  if (!where || where.includes('://')) return undefined;
  const names = (file: SeenFile) => {
    const { name } = file.repository;
    const prefix = where.slice(0, -file.path.length - 1).toLowerCase();
    const qualified =
      /[/: ]$/.test(where.slice(0, -file.path.length)) && `/${name.toLowerCase()}`.endsWith(`/${prefix}`);
    const fits = `/${file.path}`.endsWith(`/${where}`) || (qualified && where.endsWith(file.path));
    return fits && file.commit.startsWith(commit);
  };
  return { label: text, start: numberOf(start), end: numberOf(end), names };
}

function parsePermalink(url: string): Citation | undefined {
  const [, site, ref = '', path = '', start, end] = PERMALINK.exec(url) ?? [];
  if (!site) return undefined;
  const names = ({ repository, commit, path: seenPath }: SeenFile) =>
    repository.kind === 'hosted' &&
    repository.webUrl.toLowerCase() === site.toLowerCase() &&
    [seenPath, encodePath(seenPath)].includes(path) &&
    (commit.startsWith(ref) || ref === repository.defaultBranch);
  return {
    label: `${path}${lineSuffix(numberOf(start), numberOf(end))}`,
    start: numberOf(start),
    end: numberOf(end),
    names,
  };
}

/** Turns what a model wrote into spans. A link comes only from here, and only for something that the run read. */
export class CitationChecker {
  readonly #seen: Seen;

  constructor(seen: Seen) {
    this.#seen = seen;
  }

  prose(text: string): Span[] {
    const spans: Span[] = [];
    let position = 0;
    for (const { 0: written, index } of text.matchAll(IN_PROSE)) {
      const checked = this.#written(written);
      if (!checked) continue;
      spans.push({ text: text.slice(position, index) }, ...checked);
      position = index + written.length;
    }
    return [...spans, { text: text.slice(position) }];
  }

  code(text: string): Span[] {
    return this.#written(text) ?? [{ text, code: true }];
  }

  /** The label is never the link, so a link always shows where it leads. */
  link(url: string, label: string): Span[] {
    const citation = parsePermalink(url) ?? parseWritten(url);
    const known = this.#seen.urls.includes(url);
    const target = citation ? this.#checked(citation) : [known ? { text: url, url } : { text: url, code: true }];
    const repeats = !label || url.endsWith(label) || (citation !== undefined && parseWritten(label) !== undefined);
    return repeats ? target : [{ text: `${label} (` }, ...target, { text: ')' }];
  }

  #written(text: string): Span[] | undefined {
    const citation = parseWritten(text);
    // `localhost:3000` and `10:30` have the same shape, and are left alone.
    if (!citation || !(LOOKS_LIKE_A_FILE.test(text) || this.#seen.files.some(citation.names))) return undefined;
    return this.#checked(citation);
  }

  #checked(citation: Citation): Span[] {
    const named = this.#seen.files.filter(citation.names);
    const exact = named.filter(({ path }) => citation.label.replace(/^\.\//, '').startsWith(path));
    const [file, ...others] = (exact.length > 0 ? exact : named).filter((candidate) => covers(candidate, citation));
    // Lines that were read in two places could mean either, and a guess would be a false proof.
    if (!file || others.length > 0) return [{ text: citation.label, code: true }, { text: ' (not verified)' }];

    const { start, end } = citation;
    const several = this.#seen.files.some(({ repository }) => repository.name !== file.repository.name);
    const text = `${several ? `${file.repository.name}/` : ''}${file.path}${lineSuffix(start, end)}`;
    if (file.repository.kind === 'folder') return [{ text, code: true }, { text: ` (at ${shortCommit(file.commit)})` }];
    // GitHub ignores line anchors on a rendered document.
    const plain = start && /\.(md|mdx|markdown|rst|adoc)$/i.test(file.path) ? '?plain=1' : '';
    const anchor = lineSuffix(start, end).replace(':', '#L').replace('-', '-L');
    return [{ text, url: `${file.repository.webUrl}/blob/${file.commit}/${encodePath(file.path)}${plain}${anchor}` }];
  }
}
