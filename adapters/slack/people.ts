import { LRUCache } from 'lru-cache';
import type { Standing } from '../../ports/chat.ts';
import { type Api, read } from './api.ts';
import type { Identity } from './identity.ts';

interface Person {
  name: string;
  standing: Standing;
  deactivated: boolean;
  timeZone?: string;
}

export interface People {
  get(id: string, fresh?: boolean): Promise<Person>;
  /** Falls back on the id. */
  name(id: string): Promise<string>;
}

// Someone made a guest loses access within this time.
const TTL_MS = 5 * 60_000;

export function slackPeople(api: Api, self: Identity): People {
  const cache = new LRUCache<string, Person>({
    max: 5000,
    ttl: TTL_MS,
    ignoreFetchAbort: true,
    async fetchMethod(id) {
      const { user = {} } = await read(api, (client) => client.users.info({ user: id }));
      const sameGrid = self.enterpriseId !== undefined && user.enterprise_user?.enterprise_id === self.enterpriseId;
      const ours = (user.team_id === self.teamId || sameGrid) && !user.is_stranger;
      const inside = user.is_restricted || user.is_ultra_restricted ? 'guest' : 'member';
      const isBot = user.is_bot || id === 'USLACKBOT';
      const human = ours ? inside : 'outsider';
      return {
        name: user.profile?.display_name || user.real_name || user.name || id,
        standing: isBot ? 'bot' : human,
        deactivated: user.deleted === true,
        timeZone: user.tz,
      };
    },
  });
  const get = (id: string, forceRefresh = false) => cache.forceFetch(id, { forceRefresh });
  const name = (id: string) =>
    get(id).then(
      (person) => person.name,
      () => id,
    );
  return { get, name };
}
