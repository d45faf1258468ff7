import type { SeenFile } from '../../ports/run.ts';

export interface Citation {
  /** The file as it was written, for showing one that fails. */
  file: string;
  /** Empty for a link to a whole file. */
  ranges: [start: number, end: number][];
  names(file: SeenFile): boolean;
}

const RANGE = /L?(\d{1,7})(?:C\d+)?(?:[-–]L?(\d{1,7})(?:C\d+)?)?/g;
const LINES = `(?::|#(?=L))((?:${RANGE.source})(?:,(?:${RANGE.source})){0,9})(?::\\d+)?`;
const WRITTEN = new RegExp(`^(.+?)${LINES}$`);
const COMMIT = /@([0-9a-f]{7,40})\b/;
const PERMALINK = /^(https?:\/\/[^/]+\/[^/]+\/[^/]+)\/(?:blob|blame)\/([^/]+)\/([^?#]+)(?:\?[^#]*)?(?:#(L.*))?/;
const FILE_NAME =
  /\/[^/]*\.[a-z]\w*$|(^|\/)[A-Z]\w*file$|\.([cm]?[jt]sx?|json|md|py|rb|go|rs|java|kt|swift|php|cs|c|h|cc|cpp|sh|sql|ya?ml|toml|html|s?css|vue|svelte|tf|txt|xml)$/;

/** A word of prose that ends in line numbers. */
export const IN_PROSE = new RegExp(`(?<![^\\s,;])[^\\s,;]{1,400}?${LINES}(?!\\w)`, 'g');

export const encodePath = (path: string): string => path.split('/').map(encodeURIComponent).join('/');

/** `localhost:3000` and `10:30` have the shape of a citation too. */
export const looksLikeAFile = ({ file }: Citation): boolean => FILE_NAME.test(file.replace(COMMIT, ''));

const rangesOf = (text = ''): Citation['ranges'] =>
  [...text.matchAll(RANGE)].map(([, start, end]) => [Number(start), Number(end ?? start)]);

/**
 * `path:12-20`. The path may follow its repository's name, and either may carry `@commit`. It must be whole: taking
 * `index.ts` for some `lib/index.ts` that was read would prove a claim about a different file.
 */
export function parseWritten(text: string): Citation | undefined {
  const [, file, lines] = WRITTEN.exec(text) ?? [];
  if (!file || file.includes('://')) return undefined;
  const where = file.replace(COMMIT, '').replace(/^\.?\//, '');
  const names = ({ repository, commit, path }: SeenFile) => {
    if (!where.endsWith(path) || !commit.startsWith(COMMIT.exec(file)?.[1] ?? '')) return false;
    const prefix = where.slice(0, -path.length).toLowerCase();
    const name = repository.name.toLowerCase();
    // With a slash, a short name could as well be a folder: `api/index.ts`.
    const short = name.includes('/') ? [`${name.split('/')[1]}:`] : [];
    return ['', `${name}/`, `${name}:`, `${name} `, ...short].includes(prefix);
  };
  return { file, ranges: rangesOf(lines), names };
}

export function parsePermalink(url: string): Citation | undefined {
  const [, site, ref = '', file = '', lines] = PERMALINK.exec(url) ?? [];
  if (!site) return undefined;
  const names = ({ repository, commit, path }: SeenFile) =>
    repository.kind === 'hosted' &&
    repository.webUrl.toLowerCase() === site.toLowerCase() &&
    [path, encodePath(path)].includes(file) &&
    (commit.startsWith(ref) || ref === repository.defaultBranch);
  return { file, ranges: rangesOf(lines).slice(0, 1), names };
}
