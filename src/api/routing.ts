import type { Chat } from '../../ports/chat.ts';
import type { ChatContext } from '../../ports/chat-context.ts';
import type { Trigger } from '../../ports/trigger.ts';
import { isApi, isToken, tokenNameOf } from './addresses.ts';

export interface Surface {
  chat: Chat;
  context: ChatContext;
}

export type ApiSurface = Pick<Chat, 'show' | 'progress' | 'standing'> & Pick<ChatContext, 'conversation'>;

const byApi = ({ destination }: Trigger) => isApi(destination);

/** Slack and the API as one surface. `api` is first called when there is something for it. */
export function routed({ chat, context }: Surface, api: () => Promise<ApiSurface>): Surface {
  const { read } = context;
  return {
    chat: {
      ...chat,
      show: async (to, ...rest) => (isApi(to) ? await api() : chat).show(to, ...rest),
      progress: async (to, ...rest) => (isApi(to) ? await api() : chat).progress(to, ...rest),
      standing: async (person) => (isToken(person) ? await api() : chat).standing(person),
      markWaiting: async (trigger, waiting) => (byApi(trigger) ? undefined : chat.markWaiting(trigger, waiting)),
      // A token presses nothing but Stop, and its request's end says what came of that.
      whisper: async (to, ...rest) => (isApi(to) ? undefined : chat.whisper(to, ...rest)),
      // Which keeps what is said there out of the team's memory.
      isPublic: async (audience, fresh) => !isToken(audience.place) && chat.isPublic(audience, fresh),
      credit: async (trigger) =>
        byApi(trigger) ? { name: `the API token ${tokenNameOf(trigger.actor)}` } : chat.credit(trigger),
    },
    context: {
      ...context,
      conversation: async (trigger) => (byApi(trigger) ? await api() : context).conversation(trigger),
      wordsOf: async (trigger) => (byApi(trigger) ? trigger.text : context.wordsOf(trigger)),
      read:
        read &&
        (async (trigger, query) => {
          if (byApi(trigger)) throw new Error('Slack cannot be read for a request that came through the API.');
          return read(trigger, query);
        }),
    },
  };
}
