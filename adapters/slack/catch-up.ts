import { setTimeout } from 'node:timers/promises';
import pRetry from 'p-retry';
import type { Log } from '../../ports/log.ts';
import type { Destination, Inbox, Trigger } from '../../ports/trigger.ts';
import { type Api, isRefusal } from './api.ts';
import { describeChannel } from './channels.ts';
import { readMessages } from './history.ts';
import { type InboundMessage, keyOf } from './inbound.ts';
import type { Hear } from './listening.ts';

// Reading threads shares its rate limit with the answers, so only the newest are read at once.
const PLACES = 50;
const AT_ONCE = 10;
const GAP_MS = 3000;

/** Returns the function that looks for what was said, or deleted, while the socket was down. */
export function catchingUp({ api, inbox, hear, log }: { api: Api; inbox: Inbox; hear: Hear; log: Log }) {
  let current = new AbortController();

  /** Hearing a message twice is harmless, so everything since the place's first recent request is heard again. */
  async function replay(place: Destination, requests: Trigger[]): Promise<void> {
    // Asked anew, because the channel may have been shared since.
    const external = (await describeChannel(api, place.channel)).is_ext_shared === true;
    const thread = await readMessages(api, place);
    const standing = thread.filter((message) => (message as { subtype?: string }).subtype !== 'tombstone');
    for (const request of place.thread && thread.length > 0 ? requests : []) {
      if (!standing.some(({ ts }) => ts === request.messageId)) await inbox.withdraw(request);
    }
    for (const message of standing.filter(({ ts }) => Number(ts) > Number(requests.at(-1)?.messageId))) {
      await hear({ ...message, channel: place.channel } as InboundMessage, { external, thread });
    }
  }

  return async function catchUp(): Promise<void> {
    current.abort();
    current = new AbortController();
    const { signal } = current;
    const visits = (await inbox.recent('slack')).flatMap((request) => {
      const { channel, thread } = request.destination;
      return [...(request.audience.direct ? [{ channel }] : []), { channel, thread }].map((place: Destination) => ({
        place,
        request,
      }));
    });
    const places = [...Map.groupBy(visits, ({ place }) => keyOf(place.channel, place.thread ?? '')).values()];
    for (const [index, here] of places.slice(0, PLACES).entries()) {
      if (index >= AT_ONCE) await setTimeout(GAP_MS, undefined, { ref: false });
      const [newest] = here;
      if (signal.aborted || !newest) return;
      const look = () =>
        replay(
          newest.place,
          here.map(({ request }) => request),
        );
      await pRetry(look, {
        retries: 12,
        maxTimeout: 60_000,
        unref: true,
        signal,
        shouldRetry: ({ error }) => !isRefusal(error),
      }).catch((error) => signal.aborted || log.warn('A thread could not be checked for missed messages', error));
    }
  };
}
