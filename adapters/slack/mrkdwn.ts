import type { Block, Span } from '../../ports/message.ts';

/** Slack's limit for one section is 3,000 characters. Counted in bytes, a section also fits an edit's text. */
export const SECTION_BYTES = 2900;
const LINE_BYTES = SECTION_BYTES - 10;
const URL_BYTES = 800;
// Escaping makes text at most five bytes a character, so a chunk with its address always fits a line.
const CHUNK = /[\s\S]{1,400}$|[\s\S]{0,399}\s|[\s\S]{1,400}/gu;

/** Slack has no escape for a fence, so a zero-width space keeps one in the text from ending a real one. */
export const escapeText = (text: string): string =>
  text
    .replaceAll('&', '&amp;')
    .replaceAll('<', '&lt;')
    .replaceAll('>', '&gt;')
    .replace(/`(?=``)/g, '`\u200b');

export const bytesIn = (text: string): number => Buffer.byteLength(text);

/** Joins neighbours for as long as the result fits in `limit` bytes. */
export function pack(items: string[], separator: string, limit: number): string[] {
  const packed: string[] = [];
  let size = Number.POSITIVE_INFINITY;
  for (const item of items) {
    size += separator.length + bytesIn(item);
    if (size <= limit) packed[packed.length - 1] += separator + item;
    else {
      packed.push(item);
      size = bytesIn(item);
    }
  }
  return packed;
}

function markup(span: Span, chunk: string): string {
  // Slack ignores a marker that stands next to a space.
  const words = chunk.trim();
  if (!words) return chunk;
  let marked = escapeText(words);
  if (span.person && /^[A-Z0-9]+$/.test(words)) return `<@${words}>`;
  if (span.url && bytesIn(span.url) <= URL_BYTES) marked = `<${escapeText(span.url).replaceAll('|', '%7C')}|${marked}>`;
  else if (span.code && !words.includes('`')) marked = `\`${marked}\``;
  if (span.strike) marked = `~${marked}~`;
  if (span.italic) marked = `_${marked}_`;
  if (span.bold) marked = `*${marked}*`;
  return chunk.replace(words, () => marked);
}

function textLines(spans: Span[]): string[] {
  const lines: string[][] = [[]];
  for (const span of spans) {
    for (const [index, text] of span.text.split('\n').entries()) {
      if (index > 0) lines.push([]);
      for (const [chunk] of text.matchAll(CHUNK)) lines.at(-1)?.push(markup(span, chunk));
    }
  }
  return lines.flatMap((chunks) => pack(['', ...chunks], '', LINE_BYTES));
}

/** A backtick in the text can undo a code span, which is all that keeps the address in it from being fetched. */
function withInertCode(spans: Span[]): Span[] {
  if (!spans.some(({ text }) => text.includes('`'))) return spans;
  return spans.map((span) => (span.code ? { ...span, text: span.text.replaceAll('://', ':\u200b//') } : span));
}

/** One block as pieces of mrkdwn, each fit for a section and each with its own fences. */
export function mrkdwnPieces(block: Block): string[] {
  if (block.kind === 'code') {
    const pieces = pack(textLines([{ text: block.text }]), '\n', LINE_BYTES);
    return pieces.map((code) => `\`\`\`\n${code}\n\`\`\``);
  }
  const lines = textLines(withInertCode(block.spans)).map((line) => (block.kind === 'quote' ? `>${line}` : line));
  return pack(lines, '\n', SECTION_BYTES).filter((piece) => piece.trim() !== '');
}
