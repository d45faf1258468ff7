import type { Chat } from '../../ports/chat.ts';
import type { ChatContext } from '../../ports/chat-context.ts';
import type { Doors } from '../../ports/http.ts';
import type { ServiceParts } from './service-parts.ts';

interface Surface {
  chat: Chat;
  context: ChatContext;
}

/** Slack and the HTTP API as one surface: each message goes to where its request came from. */
export async function composeApi(_parts: Omit<ServiceParts, 'teammate'>, slack: Surface) {
  return {
    surface: slack,
    doors: (_teammate: ServiceParts['teammate']): Pick<Doors, never> => ({}),
  };
}
