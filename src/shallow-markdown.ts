import { Lexer, type Token } from 'marked';

/** Low, since the time for some quotes doubles with each level. */
export const DEEPEST_NESTING = 10;

class TooDeep extends Error {}

/** The lexer calls itself for each quote, list, emphasis and link, and would overflow the stack. */
class ShallowLexer extends Lexer {
  #depth = 0;

  override blockTokens<Tokens extends Token[]>(...args: [string, Tokens?, boolean?]): Tokens {
    return this.#descend(() => super.blockTokens(...args) as Tokens);
  }

  override inlineTokens(...args: Parameters<Lexer['inlineTokens']>): Token[] {
    return this.#descend(() => super.inlineTokens(...args));
  }

  #descend<Result>(read: () => Result): Result {
    if (this.#depth++ > DEEPEST_NESTING) throw new TooDeep();
    const result = read();
    this.#depth--;
    return result;
  }
}

/** Undefined for Markdown that nests more deeply than the limit. */
export function shallowTokens(markdown: string): Token[] | undefined {
  try {
    return new ShallowLexer().lex(markdown);
  } catch (error) {
    if (error instanceof TooDeep) return undefined;
    throw error;
  }
}
