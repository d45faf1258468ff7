import type { Trigger } from '../../../ports/trigger.ts';
import type { Api } from '../api.ts';
import { type Channel, describeChannel, isPublic } from '../channels.ts';
import type { Identity } from '../identity.ts';
import { slackRoster, type Viewer } from './roster.ts';

const isClosed = ({ is_private, is_im, is_mpim }: Channel) => Boolean(is_private || is_im || is_mpim);

/** Whether everyone who will see the reply to a request may see the channel `source`. Rejects when that is unknown. */
export function visibility(api: Api, self: Identity): (source: string, trigger: Trigger) => Promise<boolean> {
  const roster = slackRoster(api, self);
  const describe = (channel: string) => describeChannel(api, channel);

  async function whoIsNot(exempt: Viewer[], ids: string[]): Promise<string[]> {
    return [...(await roster.viewers(ids))].filter(([, viewer]) => !exempt.includes(viewer)).map(([id]) => id);
  }

  async function whoIsNotIn(channel: string, ids: string[]): Promise<string[]> {
    if (ids.length === 0) return [];
    // An incomplete list can only lead to a refusal.
    const members = new Set((await roster.membersOf(channel)).items);
    return ids.filter((id) => !members.has(id));
  }

  return async (source, { actor, audience, destination }) => {
    if (source === destination.channel) return true;
    const [from, to] = await Promise.all([describe(source), describe(destination.channel)]);
    if ((audience.external || to.is_ext_shared) && !from.is_ext_shared) return false;
    // A channel that spans workspaces is open to people for whom this workspace's public channels are not.
    const isOpenToMembers = isPublic(from) && !to.is_org_shared;
    if (!isOpenToMembers && !isClosed(to)) return false;

    const { items, complete } = await roster.membersOf(destination.channel);
    if (!complete) return false;
    const readers = [...new Set([actor, ...items])].filter((id) => id !== self.userId);
    const excluded = isOpenToMembers
      ? await whoIsNotIn(source, await whoIsNot(['member', 'nobody'], readers))
      : await whoIsNot(['nobody'], await whoIsNotIn(source, readers));
    return excluded.length === 0;
  };
}
