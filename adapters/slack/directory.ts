import { LRUCache } from 'lru-cache';
import type { Chat } from '../../ports/chat.ts';
import { type Api, errorCode } from './api.ts';
import { describeChannel, isPublic, permalink } from './channels.ts';
import type { Identity } from './identity.ts';
import { pagesOf } from './pages.ts';
import type { People } from './people.ts';

const CHANNEL_TTL_MS = 60_000;

/** Who asked, and where. */
export function slackDirectory(
  api: Api,
  self: Identity,
  people: People,
): Pick<Chat, 'standing' | 'presence' | 'timeZoneOf' | 'isPublic' | 'audienceAt' | 'credit'> {
  const openChannels = new LRUCache<string, boolean>({
    max: 5000,
    ttl: CHANNEL_TTL_MS,
    ignoreFetchAbort: true,
    fetchMethod: async (id) => isPublic(await describeChannel(api, id)),
  });

  async function isMember(person: string, channel: string): Promise<boolean> {
    const pages = pagesOf(api, (client, paging) => client.conversations.members({ channel, ...paging }));
    for await (const { members } of pages) if (members?.includes(person)) return true;
    return false;
  }

  return {
    standing: async (person) => (await people.get(person)).standing,

    async presence(person, channel) {
      const account = await people.get(person, true).catch((error) => {
        if (errorCode(error) !== 'user_not_found') throw error;
      });
      if (account?.deactivated) return 'deactivated';
      return account && (await isMember(person, channel)) ? 'present' : 'absent';
    },

    timeZoneOf: async (person) => (await people.get(person)).timeZone,

    isPublic: async ({ place, direct }, forceRefresh) =>
      !direct && (await openChannels.forceFetch(place, { forceRefresh }).catch(() => false)),

    async audienceAt(place) {
      if (/^[UW]/.test(place))
        return { place, direct: true, external: (await people.get(place)).standing === 'outsider' };
      const { is_ext_shared, is_im } = await describeChannel(api, place).catch((error) => {
        if (errorCode(error) !== 'channel_not_found') throw error;
        throw Object.assign(new Error(`Slack shows me no channel ${place}. Check the ID, and invite me to it.`), {
          permanent: true,
        });
      });
      return { place, direct: is_im === true, external: is_ext_shared === true };
    },

    credit: async ({ actor, destination: { channel, thread } }) => ({
      name: await people.name(actor),
      url: permalink(self, channel, thread),
    }),
  };
}
