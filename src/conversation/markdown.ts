import { isDeepStrictEqual } from 'node:util';
import type { MarkedToken, Token, Tokens } from 'marked';
import type { Block, Span } from '../../ports/message.ts';
import { shallowTokens } from '../shallow-markdown.ts';
import type { CitationChecker } from './citations.ts';

const known = (tokens: Token[] = []) => tokens as MarkedToken[];
const textOf = (spans: Span[]) => spans.map(({ text }) => text).join('');
const styled = (spans: Span[], style: Partial<Span>) => spans.map((span) => ({ ...span, ...style }));

// `__init__.py` and `~5 or ~6` are far more often what they say than they are bold or struck out.
const isLiteral = ({ type, raw }: MarkedToken) =>
  type === 'text' || (['strong', 'del'].includes(type) && /^(__|~[^~])/.test(raw));

/** So that a path is checked whole, though the parser found markup in it. */
function joinLiterals(tokens: MarkedToken[]): MarkedToken[] {
  const joined: MarkedToken[] = [];
  for (const token of tokens) {
    const previous = joined.at(-1);
    if (!isLiteral(token)) joined.push(token);
    else if (previous?.type === 'text') previous.raw += token.raw;
    else joined.push({ type: 'text', raw: token.raw, text: '' });
  }
  return joined;
}

/** An escape or a link's label can spell an address that the parser never saw, and a bare one could be fetched. */
function withoutBareAddresses(block: Block): Block {
  if (block.kind === 'code') return block;
  const isPlain = ({ url, code }: Span) => !url && !code;
  const plain = block.spans.map((span) => (isPlain(span) ? span.text : ' '.repeat(span.text.length))).join('');
  if (!plain.includes('://')) return block;
  const joined: Span[] = [];
  for (const span of block.spans) {
    const previous = joined.at(-1);
    if (previous && isPlain(span) && isDeepStrictEqual({ ...previous, text: '' }, { ...span, text: '' }))
      previous.text += span.text;
    else joined.push({ ...span });
  }
  const split = (span: Span) =>
    span.text.split(/(https?:\/\/\S+)/i).map((text, index) => ({ ...span, text, ...(index % 2 && { code: true }) }));
  return { ...block, spans: joined.flatMap((span) => (isPlain(span) ? split(span) : span)) };
}

/** Parses a model's Markdown into literal text. HTML stays text, images become addresses, and links are checked. */
export function parseMarkdown(markdown: string, checker: CitationChecker): Block[] {
  function link({ href, raw, text }: Tokens.Link | Tokens.Image): Span[] {
    if (href === `mailto:${raw}`) return checker.prose(raw);
    return checker.link(href, raw.endsWith(text) ? '' : text.replace(/[`*]/g, ''));
  }

  function inline(tokens?: Token[]): Span[] {
    return joinLiterals(known(tokens)).flatMap((token): Span[] => {
      switch (token.type) {
        case 'strong':
          return styled(inline(token.tokens), { bold: true });
        case 'em':
          return styled(inline(token.tokens), { italic: true });
        case 'del':
          return styled(inline(token.tokens), { strike: true });
        case 'codespan':
          return checker.code(token.text);
        case 'link':
        case 'image':
          return link(token);
        case 'br':
          return [{ text: '\n' }];
        case 'escape':
          return [{ text: token.text }];
        default:
          return checker.prose(token.raw);
      }
    });
  }

  function list({ items, ordered, start }: Tokens.List, depth: number): Block[] {
    const rows = items.flatMap((item, index) => {
      const marker = item.task ? (item.checked ? '☑' : '☐') : ordered ? `${Number(start) + index}.` : '•';
      const bullet = { text: `${'    '.repeat(depth)}${marker} ` };
      const [first, ...rest] = blocks(item.tokens, depth + 1);
      if (first?.kind === 'text') return [{ ...first, spans: [bullet, ...first.spans] }, ...rest];
      return [{ kind: 'text' as const, spans: [bullet] }, ...(first ? [first] : []), ...rest];
    });
    return rows.reduce<Block[]>((joined, row) => {
      const previous = joined.at(-1);
      if (previous?.kind === 'text' && row.kind === 'text') previous.spans.push({ text: '\n' }, ...row.spans);
      else joined.push(row);
      return joined;
    }, []);
  }

  function table({ header, rows }: Tokens.Table): Block {
    const cells = [header, ...rows].map((row) => row.map((cell) => inline(cell.tokens)));
    // A code block lines columns up, but cannot hold a link.
    if (cells.flat(2).some((span) => span.url)) {
      const spans = cells.flatMap((row, index) => [
        ...row.flatMap((cell, column) => [
          { text: column > 0 ? ' · ' : '' },
          ...styled(cell, index ? {} : { bold: true }),
        ]),
        { text: '\n' },
      ]);
      return { kind: 'text', spans: spans.slice(0, -1) };
    }
    const texts = cells.map((row) => row.map(textOf));
    const widths = header.map((_, column) => Math.max(...texts.map((row) => row[column]?.length ?? 0)));
    const lines = texts.map((row) =>
      row
        .map((text, column) => text.padEnd(widths[column] ?? 0))
        .join('  ')
        .trimEnd(),
    );
    return { kind: 'code', text: lines.join('\n') };
  }

  function blocks(tokens: Token[], depth: number): Block[] {
    return known(tokens).flatMap((token): Block[] => {
      switch (token.type) {
        case 'space':
        case 'def':
        case 'hr':
        case 'checkbox':
          return [];
        case 'code':
          return [{ kind: 'code', text: token.text }];
        case 'heading':
          return [{ kind: 'text', spans: styled(inline(token.tokens), { bold: true }) }];
        case 'blockquote':
          return blocks(token.tokens, 0).map((block) => (block.kind === 'text' ? { ...block, kind: 'quote' } : block));
        case 'list':
          return list(token, depth);
        case 'table':
          return [table(token)];
        case 'paragraph':
        case 'text':
          return [{ kind: 'text', spans: inline(token.tokens) }];
        default:
          return [{ kind: 'text', spans: checker.prose(token.raw.trimEnd()) }];
      }
    });
  }

  const tokens = shallowTokens(markdown);
  // An answer that nests too deeply to parse is still owed.
  return tokens ? blocks(tokens, 0).map(withoutBareAddresses) : [{ kind: 'text', spans: checker.prose(markdown) }];
}
