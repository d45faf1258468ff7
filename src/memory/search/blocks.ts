import { Lexer, type Token } from 'marked';

export type Block =
  { kind: 'heading'; text: string; title: string; depth: number } | { kind: 'table' | 'other'; text: string };

// Anything longer is a paragraph above a rule, and would leave no room in an excerpt.
const LONGEST_HEADING = 200;

/** Only top-level blocks matter here, and lexing what is nested in them can take very long. */
class OutlineLexer extends Lexer {
  override blockTokens = (): never => [] as never;

  outline(content: string): Token[] {
    const tokens = super.blockTokens(content, []);
    return tokens.flatMap((token): Token[] => (token.type === 'list' ? token.items : [token]));
  }
}

/** Cuts Markdown before each heading, top-level block and list item. Joined, the blocks are the text again. */
export function blocksOf(content: string): Block[] {
  const starts: { at: number; token?: Token }[] = [{ at: 0 }];
  let cursor = 0;
  for (const token of new OutlineLexer().outline(content)) {
    // The lexer drops or respaces a little of its input, so a token has to be found again.
    const raw = token.raw.trim();
    const found = raw ? content.indexOf(raw, cursor) : -1;
    if (found < 0) continue;
    starts.push({ at: cursor + content.slice(cursor, found).lastIndexOf('\n') + 1, token });
    cursor = found + raw.length;
  }
  return starts.map(({ at, token }, index): Block => {
    const text = content.slice(at, starts[index + 1]?.at);
    if (token?.type === 'heading' && text.trimEnd().length <= LONGEST_HEADING)
      return { kind: 'heading', text, title: token.text, depth: token.depth };
    return { kind: token?.type === 'table' ? 'table' : 'other', text };
  });
}
