import type { Block, Span } from '../../ports/message.ts';
import type { Seen } from '../../ports/run.ts';
import { parseWritten } from '../conversation/citation-syntax.ts';
import { shortCommit } from '../text.ts';

export interface VerifiedCitation {
  repository: string;
  path: string;
  start: number;
  end: number;
}

/** The model's own words, taken apart. */
export interface Said {
  /** Without citations, whose paths, line numbers and commits would otherwise count as things said. */
  words: string;
  verified: VerifiedCitation[];
  unverified: string[];
}

const UNVERIFIED = ' (not verified)';

/** A model could write the mark itself, so the lines must be among those that it was shown too. */
function verify(span: Span, mark: Span | undefined, { files }: Seen): VerifiedCitation | undefined {
  const citation = span.code ? parseWritten(span.text) : undefined;
  const [start, end] = citation?.ranges[0] ?? [0, 0];
  const file = files.find(
    (each) =>
      citation?.names(each) &&
      mark?.text === ` (at ${shortCommit(each.commit)})` &&
      each.ranges.some(([from, to]) => from <= start && end <= to),
  );
  return file && { repository: file.repository.name, path: file.path, start, end };
}

export function takeApart(blocks: Block[], seen: Seen): Said {
  const said: Said = { words: '', verified: [], unverified: [] };
  const spans = blocks.flatMap((block): Span[] => [...(block.kind === 'code' ? [block] : block.spans), { text: '\n' }]);
  for (let span = spans.shift(); span; span = spans.shift()) {
    const citation = verify(span, spans[0], seen);
    if (citation) said.verified.push(citation);
    else if (span.code && spans[0]?.text === UNVERIFIED) said.unverified.push(span.text);
    else {
      said.words += span.text;
      continue;
    }
    spans.shift();
  }
  return said;
}
