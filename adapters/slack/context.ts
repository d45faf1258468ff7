import type { ChatContext, EarlierMessage } from '../../ports/chat-context.ts';
import type { Trigger } from '../../ports/trigger.ts';
import type { Api, SlackSettings } from './api.ts';
import { readMessages, type SlackMessage } from './history.ts';
import type { Identity } from './identity.ts';
import type { People } from './people.ts';
import { isTransient } from './render.ts';
import { plainWords } from './words.ts';

const MENTION = /<@([UW][A-Z0-9]+)(?:\|[^>]*)?>/g;

export interface ContextParts {
  api: Api;
  self: Identity;
  people: People;
  settings: SlackSettings;
  cacheFolder: string;
}

export function slackContext({ api, self, people }: ContextParts): ChatContext {
  async function withNames(text: string): Promise<string> {
    const ids = [...new Set([...text.matchAll(MENTION)].map(([, id = '']) => id))];
    const names = await Promise.all(ids.map(people.name));
    return text.replace(MENTION, (_, id: string) => `@${names[ids.indexOf(id)]}`);
  }

  async function toEarlier({ user, bot_id, text = '' }: SlackMessage): Promise<EarlierMessage> {
    // A person can take any name, so the bot's own messages are marked in a way that a name is not.
    const named = user ? `@${await people.name(user)}` : 'an app';
    return {
      speaker: user === self.userId || bot_id === self.botId ? 'you' : named,
      text: await withNames(plainWords(text)),
    };
  }

  async function earlier({ destination, messageId }: Trigger): Promise<EarlierMessage[]> {
    if (destination.thread === messageId) return [];
    // An answer to an earlier request can be younger than this one, which waited for it.
    const belongs = ({ ts, user, blocks }: SlackMessage) =>
      user === self.userId ? !isTransient({ blocks }) : Number(ts) < Number(messageId);
    return Promise.all((await readMessages(api, destination)).filter(belongs).map(toEarlier));
  }

  return {
    async conversation(trigger) {
      const [requester, request, before] = await Promise.all([
        people.name(trigger.actor),
        withNames(trigger.text),
        earlier(trigger),
      ]);
      return { requester, request, earlier: before };
    },
  };
}
