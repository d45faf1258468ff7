import { LRUCache } from 'lru-cache';
import { type Api, read } from '../api.ts';
import type { Identity } from '../identity.ts';
import { pagesOf } from '../pages.ts';

/** A `member` can open any public channel. `nobody` is one of the workspace's apps, or a closed account. */
export type Viewer = 'member' | 'restricted' | 'nobody';

export interface Roster {
  /** A channel's members, as far as the limit on calls reaches. */
  membersOf(channel: string): Promise<Listing<string>>;
  /** Rejects if there are too many to look up. */
  viewers(ids: string[]): Promise<Map<string, Viewer>>;
}

interface Listing<Item> {
  items: Item[];
  complete: boolean;
}

interface Account {
  id?: string;
  team_id?: string;
  enterprise_user?: { teams?: string[] };
  deleted?: boolean;
  is_bot?: boolean;
  is_restricted?: boolean;
  is_ultra_restricted?: boolean;
  is_stranger?: boolean;
}

const MAX_PAGES = 5;
const MAX_LOOK_UPS = 25;
const TTL_MS = 5 * 60_000;

async function list<Item>(
  pages: AsyncIterable<{ members?: Item[]; response_metadata?: { next_cursor?: string } }>,
): Promise<Listing<Item>> {
  const all = await Array.fromAsync(pages);
  return { items: all.flatMap(({ members = [] }) => members), complete: !all.at(-1)?.response_metadata?.next_cursor };
}

export function slackRoster(api: Api, self: Identity): Roster {
  function viewerOf(account: Account): Viewer {
    // Someone from another workspace of the same organisation may use Beavers, but cannot open this one's channels.
    const ours = account.team_id === self.teamId || account.enterprise_user?.teams?.includes(self.teamId);
    if (!ours || account.is_stranger) return 'restricted';
    if (account.is_bot || account.deleted) return 'nobody';
    return account.is_restricted || account.is_ultra_restricted ? 'restricted' : 'member';
  }

  const workspace = new LRUCache<string, Map<string | undefined, Viewer>>({
    max: 1,
    ttl: TTL_MS,
    ignoreFetchAbort: true,
    async fetchMethod() {
      const { items } = await list<Account>(pagesOf(api, (client, paging) => client.users.list(paging), MAX_PAGES));
      return new Map(items.map((account) => [account.id, viewerOf(account)]));
    },
  });

  const individuals = new LRUCache<string, Viewer>({
    max: 5000,
    ttl: TTL_MS,
    ignoreFetchAbort: true,
    fetchMethod: async (user) => viewerOf((await read(api, (client) => client.users.info({ user }))).user ?? {}),
  });

  return {
    membersOf: (channel) =>
      list(pagesOf(api, (client, paging) => client.conversations.members({ channel, ...paging }), MAX_PAGES)),

    async viewers(ids) {
      const listed = ids.length > MAX_LOOK_UPS ? await workspace.forceFetch(self.teamId) : undefined;
      if (ids.filter((id) => !listed?.has(id)).length > MAX_LOOK_UPS) throw new Error('Too many people to look up.');
      const entryOf = async (id: string) => [id, listed?.get(id) ?? (await individuals.forceFetch(id))] as const;
      return new Map(await Promise.all(ids.map(entryOf)));
    },
  };
}
