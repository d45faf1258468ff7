import type { Block, Span } from '../../ports/message.ts';

const MARKUP = /[\\`*[\]<~|@]|&(?=#?\w+;)|(?<![\p{L}\d])_|_(?![\p{L}\d])|:(?=\/\/)|(?<=www)\.|!$|(?<=^\s*)[#>+=:-]/giu;

const ticksAround = (text: string, least: number) =>
  '`'.repeat((text.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length + 1), least));

function codeSpan(text: string): string {
  const ticks = ticksAround(text, 1);
  return ticks.length > 1 ? `${ticks} ${text} ${ticks}` : ticks + text + ticks;
}

const address = (url: string) =>
  url.replace(/[\s()<>\\`]/g, (character) => ({ '(': '%28', ')': '%29' })[character] ?? encodeURIComponent(character));

/** One line of one span. */
function marked({ bold, italic, strike, code, url }: Span, text: string): string {
  // Markdown ignores a marker that stands next to a space.
  const words = text.trim();
  if (!words) return text;
  const escaped = words.replace(MARKUP, '\\$&');
  let markdown = code ? codeSpan(words) : escaped;
  // Parsers disagree on where a label with a backtick in it ends.
  if (url) markdown = `[${words.includes('`') ? escaped.replaceAll('\\`', '&#96;') : markdown}](${address(url)})`;
  if (strike) markdown = `~~${markdown}~~`;
  if (italic) markdown = `*${markdown}*`;
  if (bold) markdown = `**${markdown}**`;
  return text.replace(words, () => markdown);
}

const styleOf = ({ bold, italic, strike, code, url }: Span) => [!bold, !italic, !strike, !code, url].join();

/** Or markup could be made of the end of one span and the start of the next. */
function joinAlike(spans: Span[]): Span[] {
  const joined: Span[] = [];
  for (const span of spans.filter(({ text }) => text)) {
    const last = joined.at(-1);
    if (last && styleOf(last) === styleOf(span)) last.text += span.text;
    else joined.push({ ...span });
  }
  return joined;
}

function render(block: Block): string {
  if (block.kind === 'code') {
    const fence = ticksAround(block.text, 3);
    return `${fence}\n${block.text}\n${fence}`;
  }
  const lines = joinAlike(block.spans)
    .map((span) => span.text.replace(/[^\n]+/g, (text) => marked(span, text)))
    // The ticks of two code spans would run together, and neither would be closed.
    .reduce((all, next) => all + (all.endsWith('`') && next.startsWith('`') ? ' ' : '') + next, '')
    .split('\n');
  // Two spaces keep a line break.
  return lines.map((text) => (block.kind === 'quote' ? `> ${text}` : text)).join('  \n');
}

/** Markdown whose only links are those that code has checked. It has no image and no HTML. */
export const toMarkdown = (blocks: Block[]): string => blocks.map(render).join('\n\n');
