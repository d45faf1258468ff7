import type { Effects } from '../../ports/effects.ts';
import type { Destination } from '../../ports/trigger.ts';
import { type Api, errorCode, type Patience } from './api.ts';
import { readMessages } from './history.ts';
import { type Identity, isOurs } from './identity.ts';
import { type Part, TRANSIENT } from './render.ts';

export interface Place {
  channel: string;
  ts: string;
}

export type Placing = ReturnType<typeof slackPlacing>;

/** Puts each message into Slack once, and changes it there. */
export function slackPlacing(api: Api, self: Identity, effects: Effects) {
  const effectKey = (marker: string) => `slack:${marker}`;
  const asResult = (place?: Place) => place && `${place.channel} ${place.ts}`;

  async function find(to: Destination, marker: string): Promise<Place | undefined> {
    const dm = /^[UW]/.test(to.channel)
      ? await api((client) => client.conversations.open({ users: to.channel }))
      : undefined;
    const channel = dm?.channel?.id ?? to.channel;
    const mark = new RegExp(`${RegExp.escape(marker)}(${TRANSIENT})?"`);
    const found = (await readMessages(api, { ...to, channel })).find(
      (message) => isOurs(message, self) && mark.test(JSON.stringify(message.blocks ?? [])),
    );
    return found?.ts ? { channel, ts: found.ts } : undefined;
  }

  async function endStream(place: Place, patience?: Patience): Promise<void> {
    await api((client) => client.chat.stopStream(place), patience).catch((error) => {
      // If Slack says no, the stream is over already, and the edit that follows will say if anything else is wrong.
      if (!errorCode(error)) throw error;
    });
  }

  return {
    endStream,
    forget: (marker: string) => effects.forget(effectKey(marker)),

    /** `created` is false when the message was there already. */
    async once(
      to: Destination,
      marker: string,
      create: () => Promise<Place>,
    ): Promise<{ place: Place; created: boolean }> {
      const { result, performed } = await effects.once({
        key: effectKey(marker),
        perform: async () => asResult(await create()) ?? '',
        lookUp: async () => asResult(await find(to, marker)),
      });
      const [channel = '', ts = ''] = result.split(' ');
      return { place: { channel, ts }, created: performed };
    },

    async post({ channel, thread }: Destination, { text, blocks }: Part): Promise<Place> {
      const quiet = { parse: 'none', unfurl_links: false, unfurl_media: false } as const;
      const posted = await api((client) =>
        client.chat.postMessage({ channel, thread_ts: thread, text, blocks, ...quiet }),
      );
      return { channel: posted.channel ?? channel, ts: posted.ts ?? '' };
    },

    /** Also ends a stream that is in the way, such as one from before a restart. */
    async edit(place: Place, { text, blocks }: Part, patience?: Patience): Promise<void> {
      const update = () => api((client) => client.chat.update({ ...place, text, blocks, parse: 'none' }), patience);
      await update().catch(async (error) => {
        if (errorCode(error) !== 'streaming_state_conflict') throw error;
        await endStream(place, patience);
        await update();
      });
    },
  };
}
