import type { Span } from '../../ports/message.ts';
import type { Seen, SeenFile } from '../../ports/run.ts';
import { shortCommit } from '../text.ts';
import {
  type Citation,
  encodePath,
  IN_PROSE,
  looksLikeAFile,
  parsePermalink,
  parseWritten,
} from './citation-syntax.ts';

type Range = Citation['ranges'][number];

const OPENING_MARKS = /^[([{"'“‘]{1,4}/;
const lines = ([start, end]: Range, mark = '') => `${mark}${start}${end === start ? '' : `-${mark}${end}`}`;
const covers = ({ ranges }: SeenFile, [start, end]: Range) =>
  start <= end && ranges.some(([from, to]) => from <= start && end <= to);

/** Turns what a model wrote into spans. A link comes only from here, and only for something that the run read. */
export class CitationChecker {
  readonly #seen: Seen;
  readonly #subjects: string[];

  /** `subjects` are the commits that the reply is about, which a citation means unless it names another. */
  constructor(seen: Seen, subjects: string[] = []) {
    this.#seen = seen;
    this.#subjects = subjects;
  }

  prose(text: string): Span[] {
    // The parser misses an address in raw HTML, and one left bare could be fetched for a preview.
    return text
      .split(/(https?:\/\/[^\s<>"']+)/)
      .flatMap((part, index) => (index % 2 ? this.link(part, '') : this.#words(part)));
  }

  code(text: string): Span[] {
    const citation = parseWritten(text);
    return citation && (looksLikeAFile(citation) || this.#isSeen(citation))
      ? this.#checked(citation)
      : [{ text, code: true }];
  }

  /** The label is never the link, so a link always shows where it leads. */
  link(url: string, label: string): Span[] {
    const citation = parsePermalink(url) ?? parseWritten(url);
    const known = this.#seen.urls.includes(url);
    const target = citation ? this.#checked(citation) : [known ? { text: url, url } : { text: url, code: true }];
    const repeats = !label || url.endsWith(label) || (citation !== undefined && parseWritten(label) !== undefined);
    return repeats ? target : [{ text: `${label} (` }, ...target, { text: ')' }];
  }

  #words(text: string): Span[] {
    const spans: Span[] = [];
    let position = 0;
    for (const { 0: word, index } of text.matchAll(IN_PROSE)) {
      // A bracket may open the sentence's aside, or belong to the path.
      const marks = OPENING_MARKS.exec(word)?.[0].length ?? 0;
      const readings = Array.from({ length: marks + 1 }, (_, skipped) => word.slice(skipped));
      const written = readings.find((reading) => this.#isSeen(parseWritten(reading))) ?? word.slice(marks);
      const citation = parseWritten(written);
      if (!citation || !(looksLikeAFile(citation) || this.#isSeen(citation))) continue;
      spans.push({ text: text.slice(position, index + word.length - written.length) }, ...this.#checked(citation));
      position = index + word.length;
    }
    return [...spans, { text: text.slice(position) }];
  }

  #isSeen(citation?: Citation): boolean {
    return citation !== undefined && this.#seen.files.some(citation.names);
  }

  #checked(citation: Citation): Span[] {
    const named = this.#seen.files.filter(citation.names);
    const subjects = named.filter(({ commit }) => this.#subjects.includes(commit));
    const ranges = citation.ranges.length > 0 ? citation.ranges : [undefined];
    return ranges.flatMap((range, index) => {
      const [file, ...others] = (subjects.length > 0 ? subjects : named).filter(
        (each) => !range || covers(each, range),
      );
      const suffix = range ? `:${lines(range)}` : '';
      // Lines that were read in two places could mean either, and a guess would be a false proof.
      const spans =
        file && others.length === 0
          ? this.#linked(file, suffix, range)
          : [{ text: citation.file + suffix, code: true }, { text: ' (not verified)' }];
      return index > 0 ? [{ text: ', ' }, ...spans] : spans;
    });
  }

  #linked({ repository, commit, path }: SeenFile, suffix: string, range?: Range): Span[] {
    const several = this.#seen.files.some((other) => other.repository.name !== repository.name);
    const text = `${several ? `${repository.name}/` : ''}${path}${suffix}`;
    if (repository.kind === 'folder') return [{ text, code: true }, { text: ` (at ${shortCommit(commit)})` }];
    // GitHub ignores line anchors on a rendered document.
    const anchor = range ? `${/\.(md|mdx|markdown|rst|adoc)$/i.test(path) ? '?plain=1' : ''}#${lines(range, 'L')}` : '';
    return [{ text, url: `${repository.webUrl}/blob/${commit}/${encodePath(path)}${anchor}` }];
  }
}
