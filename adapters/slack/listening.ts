import { setTimeout } from 'node:timers/promises';
import type { App, BlockButtonAction } from '@slack/bolt';
import type { Log } from '../../ports/log.ts';
import type { Destination, Inbox, Trigger } from '../../ports/trigger.ts';
import type { Api } from './api.ts';
import { readMessages, type SlackMessage } from './history.ts';
import type { Identity } from './identity.ts';
import { inOrderByKey } from './in-order.ts';
import { type InboundMessage, isFollowUp, keyOf, mentionsUs, triggerOf } from './inbound.ts';

// Reading threads shares its rate limit with the answers, so only the newest are read at once.
const CATCH_UP = { threads: 50, atOnce: 10, gapMs: 3000 };

/** Hands what Slack says to the inbox. Returns the function that looks for what was said while the socket was down. */
export function listen(app: App, { api, self, inbox, log }: { api: Api; self: Identity; inbox: Inbox; log: Log }) {
  const inOrder = inOrderByKey();
  let newestCatchUp = 0;

  async function hear(
    message: InboundMessage,
    how: { external: boolean; mention?: boolean; thread?: SlackMessage[] },
  ): Promise<void> {
    const trigger = triggerOf(message, self, how.external);
    if (!trigger) return;
    const addressed = how.mention || trigger.audience.direct || mentionsUs(message, self);
    if (!addressed && (trigger.automated || trigger.destination.thread === message.ts)) return;
    const readThread = async () => how.thread ?? readMessages(api, trigger.destination);
    await inOrder(trigger.lane, () =>
      addressed ? inbox.accept(trigger) : inbox.overhear(trigger, () => isFollowUp(message, self, readThread)),
    );
  }

  app.event('app_mention', ({ event, body }) =>
    hear(event as InboundMessage, { external: body.is_ext_shared_channel === true, mention: true }),
  );

  app.event('message', async ({ event, body }) => {
    const withdraw = (ts: string) => inbox.withdraw({ origin: 'slack', key: keyOf(event.channel, ts) });
    if (event.subtype === 'message_deleted') return withdraw(event.deleted_ts);
    if (event.subtype !== 'message_changed')
      return hear(event as InboundMessage, { external: body.is_ext_shared_channel === true });
    // A deleted message that has replies, such as our placeholder, stays as a tombstone.
    if ((event.message.subtype as string) === 'tombstone') await withdraw(event.message.ts);
  });

  app.action<BlockButtonAction>(/./, async ({ action, body }) => {
    const destination = { channel: body.channel?.id ?? body.container.channel_id, thread: body.message?.thread_ts };
    await inbox.press({ action: action.action_id, value: action.value ?? '', actor: body.user.id, destination });
  });

  /** Hearing a message twice is harmless, so everything since the place's first recent request is heard again. */
  async function replay(place: Destination, first: Trigger): Promise<void> {
    const thread = await readMessages(api, place);
    for (const message of thread.filter(({ ts }) => Number(ts) > Number(first.messageId))) {
      await hear({ ...message, channel: place.channel } as InboundMessage, {
        external: first.audience.external,
        thread,
      });
    }
  }

  return async function catchUp(): Promise<void> {
    const mine = ++newestCatchUp;
    const places = new Map<string, [Destination, Trigger]>();
    for (const trigger of await inbox.recent('slack')) {
      const { channel, thread = '' } = trigger.destination;
      if (trigger.audience.direct) places.set(channel, [{ channel }, trigger]);
      places.set(keyOf(channel, thread), [{ channel, thread }, trigger]);
    }
    for (const [index, [place, first]] of [...places.values()].slice(0, CATCH_UP.threads).entries()) {
      if (index >= CATCH_UP.atOnce) await setTimeout(CATCH_UP.gapMs, undefined, { ref: false });
      if (mine !== newestCatchUp) return;
      await replay(place, first).catch((error) => log.warn('A thread could not be checked for missed messages', error));
    }
  };
}
