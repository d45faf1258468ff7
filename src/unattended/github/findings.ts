import type { ChangedFile } from '../../../ports/forge-reader.ts';
import type { LineComment } from '../../../ports/forge-task.ts';
import type { Block, Span } from '../../../ports/message.ts';
import type { SeenFile } from '../../../ports/run.ts';
import { parsePermalink } from '../../conversation/citation-syntax.ts';

type Place = Omit<LineComment, 'body'>;

const BULLET = /^(•|\d+\.) $/;

/** A list is one block, and each of its items may be a finding. They lose their numbers, since they may be parted. */
function itemsOf(block: Block): Block[] {
  if (block.kind !== 'text') return [block];
  const items: Span[][] = [[]];
  for (const [index, span] of block.spans.entries()) {
    if (span.text === '\n' && BULLET.test(block.spans[index + 1]?.text ?? '')) items.push([]);
    else if (items.at(-1)?.length || !BULLET.test(span.text)) items.at(-1)?.push(span);
  }
  return items.map((spans) => ({ kind: 'text', spans }));
}

/** The part of a checked citation's lines that can take a comment. */
function placeOf(url: string, read: SeenFile[], changed: ChangedFile[]): Place | undefined {
  const citation = parsePermalink(url);
  const path = citation && read.find(citation.names)?.path;
  const [from, to] = citation?.ranges[0] ?? [];
  if (!path || !from || !to) return undefined;
  const range = changed.find((file) => file.path === path)?.ranges.find(({ start, end }) => start <= to && from <= end);
  return range && { path, startLine: Math.max(from, range.start), line: Math.min(to, range.end) };
}

/**
 * Parts a review into its body and its comments on the diff. A paragraph goes to the first lines that it cites, with
 * the code and quotes that follow it. `read` is what was read at the reviewed commit.
 */
export function placeFindings(blocks: Block[], read: SeenFile[], changed: ChangedFile[]) {
  const body: Block[] = [];
  const comments: (Place & { blocks: Block[] })[] = [];
  let current = body;
  for (const [index, block] of blocks.flatMap(itemsOf).entries()) {
    if (block.kind !== 'text') {
      current.push(block);
      continue;
    }
    const words = block.spans.filter(({ text }) => text.trim());
    // The summary comes first, and may cite lines without being about them.
    const url = (index === 0 ? words[0] : words.find((span) => span.url))?.url;
    const place = url && placeOf(url, read, changed);
    current = place ? [] : body;
    if (place) comments.push({ ...place, blocks: current });
    current.push(block);
  }
  return { body, comments };
}
