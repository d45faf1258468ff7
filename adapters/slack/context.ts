import { LRUCache } from 'lru-cache';
import type { Chat, EarlierMessage } from '../../ports/chat.ts';
import type { Trigger } from '../../ports/trigger.ts';
import type { Api } from './api.ts';
import { readMessages, type SlackMessage } from './history.ts';
import type { Identity } from './identity.ts';
import { plainWords } from './inbound.ts';
import { slackPeople } from './people.ts';
import { TRANSIENT } from './render.ts';

const MENTION = /<@([UW][A-Z0-9]+)(?:\|[^>]*)?>/g;
const CHANNEL_TTL_MS = 60_000;

/** What Beavers may know about a request: who asked, where, and after what. */
export function slackContext(api: Api, self: Identity): Pick<Chat, 'refusal' | 'conversation' | 'isPublic' | 'credit'> {
  const people = slackPeople(api, self);
  const openChannels = new LRUCache<string, boolean>({
    max: 5000,
    ttl: CHANNEL_TTL_MS,
    ignoreFetchAbort: true,
    async fetchMethod(id) {
      const { channel } = await api((client) => client.conversations.info({ channel: id }));
      return channel?.is_private === false && !channel.is_im && !channel.is_mpim;
    },
  });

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
      user === self.userId ? !blocks?.[0]?.block_id?.endsWith(TRANSIENT) : Number(ts) < Number(messageId);
    return Promise.all((await readMessages(api, destination)).filter(belongs).map(toEarlier));
  }

  return {
    async refusal({ actor, audience }) {
      if (audience.external) return 'This conversation is shared with another organisation, so I do not answer in it.';
      const { standing } = await people.get(actor);
      return standing === 'member' ? undefined : 'I answer full members of this workspace only.';
    },

    async conversation(trigger) {
      const [requester, request, before] = await Promise.all([
        people.name(trigger.actor),
        withNames(trigger.text),
        earlier(trigger),
      ]);
      return { requester, request, earlier: before };
    },

    isPublic: async ({ place }) => !place.startsWith('D') && (await openChannels.forceFetch(place).catch(() => false)),

    async credit({ actor, destination: { channel, thread = '' } }) {
      const url = `${self.url ?? 'https://slack.com/'}archives/${channel}/p${thread.replace('.', '')}`;
      return { name: await people.name(actor), url };
    },
  };
}
