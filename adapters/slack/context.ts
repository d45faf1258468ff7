import type { ChatContext, Conversation } from '../../ports/chat-context.ts';
import type { Trigger } from '../../ports/trigger.ts';
import { type Api, errorCode, type SlackSettings } from './api.ts';
import { slackExcerpts } from './context/excerpts.ts';
import { slackFiles } from './context/files.ts';
import { messageReader } from './context/messages.ts';
import { Names } from './context/names.ts';
import { readChannel, readMessages, type SlackMessage } from './history.ts';
import type { Identity } from './identity.ts';
import type { People } from './people.ts';

export interface ContextParts {
  api: Api;
  self: Identity;
  people: People;
  settings: SlackSettings;
  cacheFolder: string;
}

const EXCHANGES = { count: 2, withinSeconds: 3600 };

type Surroundings = Pick<Conversation, 'earlier' | 'attached' | 'unreadable'>;

export function slackContext({ api, self, people, settings, cacheFolder }: ContextParts): ChatContext {
  const reader = messageReader(self, slackFiles(api, settings, cacheFolder));
  const excerpts = slackExcerpts(api, self, reader);

  /** In a direct conversation people carry on at the top level, while each reply is in a thread of its own. */
  async function lastExchanges(channel: string, before: string): Promise<SlackMessage[]> {
    const { messages } = await readChannel(api, channel, before);
    const recent = messages.filter(
      (message) => !reader.isOwn(message) && Number(message.ts) > Number(before) - EXCHANGES.withinSeconds,
    );
    return (
      await Promise.all(recent.slice(-EXCHANGES.count).map(({ ts }) => readMessages(api, { channel, thread: ts })))
    ).flat();
  }

  async function surroundings({ destination, messageId, rich, audience }: Trigger): Promise<Surroundings> {
    const { channel, thread = messageId } = destination;
    const opensThread = thread === messageId;
    const [before, own] = await Promise.all([
      opensThread && audience.direct ? lastExchanges(channel, messageId) : [],
      opensThread && !rich ? [] : readMessages(api, { channel, thread }),
    ]);
    const messages = [...before, ...own];
    // An answer to an earlier request can be younger than this one, which waited for it.
    const isEarlier = (message: SlackMessage) => reader.isOwn(message) || Number(message.ts) < Number(messageId);
    const request = messages.find(({ ts }) => ts === messageId);
    return {
      earlier: messages.filter(isEarlier).filter(reader.isWorthReading).map(reader.read),
      attached: request && reader.attachedTo(request),
    };
  }

  return {
    wordsOf: ({ actor, text }) => new Names(people, self).withMembersOnly(actor, text),

    async conversation(trigger) {
      const names = new Names(people, self);
      const [request, around] = await Promise.all([
        names.ofRequest(trigger.actor, trigger.text),
        surroundings(trigger).catch((error) => ({ earlier: [], unreadable: errorCode(error) ?? 'no usable answer' })),
      ]);
      return { ...request, ...around, withNames: names.inMessages };
    },

    async read(trigger, { link, before }) {
      const names = new Names(people, self);
      const [found] = await Promise.all([
        link ? excerpts.linked(trigger, link, before) : excerpts.recent(trigger, before),
        names.ofRequest(trigger.actor, trigger.text),
      ]);
      return { ...found, withNames: names.inMessages };
    },
  };
}
