import { LRUCache } from 'lru-cache';
import type { Chat } from '../../ports/chat.ts';
import type { Api } from './api.ts';
import type { Identity } from './identity.ts';
import type { People } from './people.ts';

const CHANNEL_TTL_MS = 60_000;

/** Who asked, and where. */
export function slackDirectory(
  api: Api,
  self: Identity,
  people: People,
): Pick<Chat, 'standing' | 'isPublic' | 'credit'> {
  const openChannels = new LRUCache<string, boolean>({
    max: 5000,
    ttl: CHANNEL_TTL_MS,
    ignoreFetchAbort: true,
    async fetchMethod(id) {
      const { channel } = await api((client) => client.conversations.info({ channel: id }));
      return channel?.is_private === false && !channel.is_im && !channel.is_mpim;
    },
  });

  return {
    standing: async (person) => (await people.get(person)).standing,

    isPublic: async ({ place, direct }) => !direct && (await openChannels.forceFetch(place).catch(() => false)),

    async credit({ actor, destination: { channel, thread = '' } }) {
      const url = `${self.url ?? 'https://slack.com/'}archives/${channel}/p${thread.replace('.', '')}`;
      return { name: await people.name(actor), url };
    },
  };
}
