import { Marked } from 'marked';
import { DEEPEST_NESTING, shallowTokens } from '../../shallow-markdown.ts';

const MENTION = /(^|[^\w`])(@|&commat;|&#(0*64|x0*40);)[a-z\d&]/i;

/** What in an issue's text would do more on GitHub than the card shows. The text is published unchanged, so it is refused. */
export function activeMarkup(title: string, markdown: string): string | undefined {
  const found = MENTION.test(title) ? ['an @mention'] : [];
  // The closing lines that Beavers adds must not end up inside a block that was left open.
  const tokens = shallowTokens(`${markdown}\n\n---`);
  if (!tokens) return `Markdown that nests more than ${DEEPEST_NESTING} deep`;
  if (tokens.at(-1)?.type !== 'hr') found.push('a block that is not closed');
  new Marked().walkTokens(tokens, (token) => {
    if (token.type === 'image') found.push('an image');
    if (token.type === 'html') found.push('HTML');
    if (token.type === 'escape' && token.text === '@') found.push('an @mention');
    if (token.type === 'text' && !token.tokens && MENTION.test(token.raw)) found.push('an @mention');
  });
  return found[0];
}
