import { setTimeout } from 'node:timers/promises';
import pRetry from 'p-retry';
import type { Log } from '../../ports/log.ts';
import type { Destination, Inbox, Trigger } from '../../ports/trigger.ts';
import { type Api, isRefusal } from './api.ts';
import { describeChannel } from './channels.ts';
import { readMessages, type SlackMessage } from './history.ts';
import { type InboundMessage, keyOf } from './inbound.ts';
import type { Hear } from './listening.ts';

// Reading threads shares its rate limit with the answers, so only the newest are read at once.
const PLACES = 50;
const AT_ONCE = 10;
const GAP_MS = 3000;
// An older alert is no longer worth an investigation, and would take the place of its next firing.
const ALERT_SECONDS = 3600;
const MESSAGE_SECONDS = 24 * 3600;

interface CatchUpParts {
  api: Api;
  inbox: Inbox;
  hear: Hear;
  log: Log;
  alertChannels: string[];
}

interface Visit {
  place: Destination;
  /** As Slack's timestamps count. Hearing a message twice is harmless, so everything after it is heard again. */
  since: number;
  /** The requests that should still stand there. */
  requests: Trigger[];
}

const isFresh = ({ ts, bot_id }: SlackMessage) =>
  Date.now() / 1000 - Number(ts) < (bot_id ? ALERT_SECONDS : MESSAGE_SECONDS);

/** The thread and the channel of each request, in the order of the requests, which are newest first. */
function visitsAfter(requests: Trigger[]): Visit[] {
  const visits = new Map<string, Visit>();
  for (const request of requests) {
    const { channel, thread } = request.destination;
    for (const place of [{ channel }, { channel, thread }] as Destination[]) {
      const key = keyOf(channel, place.thread ?? '');
      const visit = visits.get(key) ?? { place, since: 0, requests: [] };
      visits.set(key, visit);
      visit.since = Number(request.messageId);
      if (place.thread) visit.requests.push(request);
    }
  }
  return [...visits.values()];
}

/** Returns the function that looks for what was said, or deleted, while the socket was down. */
export function catchingUp({ api, inbox, hear, log, alertChannels }: CatchUpParts) {
  let current = new AbortController();

  async function replay({ place, since, requests }: Visit): Promise<void> {
    // Asked anew, because the channel may have been shared since.
    const external = (await describeChannel(api, place.channel)).is_ext_shared === true;
    const messages = await readMessages(api, place);
    const standing = messages.filter((message) => (message as { subtype?: string }).subtype !== 'tombstone');
    for (const request of messages.length > 0 ? requests : []) {
      if (!standing.some(({ ts }) => ts === request.messageId)) await inbox.withdraw(request);
    }
    const how = { external, thread: place.thread ? messages : undefined };
    for (const message of standing.filter((each) => Number(each.ts) > since && (place.thread || isFresh(each))))
      await hear({ ...message, channel: place.channel } as InboundMessage, how);
  }

  return async function catchUp(): Promise<void> {
    current.abort();
    current = new AbortController();
    const { signal } = current;
    const since = Date.now() / 1000 - ALERT_SECONDS;
    const visits = [
      ...alertChannels.map((channel) => ({ place: { channel }, since, requests: [] })),
      ...visitsAfter(await inbox.recent('slack')).slice(0, PLACES),
    ];
    for (const [index, visit] of visits.entries()) {
      if (index >= AT_ONCE) await setTimeout(GAP_MS, undefined, { ref: false });
      if (signal.aborted) return;
      await pRetry(() => replay(visit), {
        retries: 12,
        maxTimeout: 60_000,
        unref: true,
        signal,
        shouldRetry: ({ error }) => !isRefusal(error),
      }).catch(
        (error) => signal.aborted || log.warn(`${visit.place.channel} could not be checked for missed messages`, error),
      );
    }
  };
}
