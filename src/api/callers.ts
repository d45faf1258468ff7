import type { Api } from '../../ports/api.ts';
import { type ConversationParts, conversationsOf } from './conversations.ts';
import { idOf } from './tokens.ts';
import { editorTools, type ToolParts } from './tools.ts';

/** Turns a secret into all that its token may do. */
export function callers(parts: ConversationParts & ToolParts): Api['signIn'] {
  const toolsOf = editorTools(parts);
  return async (secret) => {
    const token = await parts.tokens.working('id', idOf(secret));
    if (!token) return undefined;
    const conversations = conversationsOf(parts, token);
    return { name: token.name, ...conversations, ...toolsOf(token, conversations) };
  };
}
