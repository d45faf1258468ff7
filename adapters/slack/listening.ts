import { setTimeout } from 'node:timers/promises';
import type { App, BlockButtonAction } from '@slack/bolt';
import type { Inbox } from '../../ports/trigger.ts';
import type { Api } from './api.ts';
import { type Content, messageWords } from './context/message-words.ts';
import { readMessages, type SlackMessage } from './history.ts';
import { type Identity, isOurs } from './identity.ts';
import { type InboundMessage, isFollowUp, keyOf, mentionsAnyone, mentionsUs, triggerOf } from './inbound.ts';

export type Hear = (
  message: InboundMessage,
  how: { external: boolean; mention?: boolean; thread?: SlackMessage[] },
) => Promise<void>;

interface ListeningParts {
  api: Api;
  self: Identity;
  inbox: Inbox;
  /** Other replicas have sockets too, and Slack gives each event to any one. */
  sharesEvents: boolean;
}

// Slack's last retry of an event comes after about six minutes.
const OVERTAKEN = { withinSeconds: 400, most: 20, readMs: 20_000 };

/** Hands what Slack says to the inbox. Returns the way in for a message that was found, and not delivered. */
export function listen(app: App, { api, self, inbox, sharesEvents }: ListeningParts): Hear {
  const hear: Hear = async (message, how) => {
    const trigger = triggerOf(message, self, how.external);
    if (!trigger) return;
    if (how.mention || trigger.audience.direct || mentionsUs(message, self)) return inbox.accept(trigger);
    if (trigger.automated && trigger.destination.thread === message.ts)
      return inbox.notice({ ...trigger, text: messageWords(message as Content) });
    if (trigger.automated || trigger.destination.thread === message.ts || mentionsAnyone(message)) return;
    await inbox.overhear(trigger, async () =>
      isFollowUp(message, self, how.thread ?? (await readMessages(api, trigger.destination))),
    );
  };

  /** An earlier request in the thread may be on its way to another replica, or lost with one. It goes in first. */
  async function hearInOrder(message: InboundMessage, how: Parameters<Hear>[1]): Promise<void> {
    const { channel, thread_ts: thread, ts } = message;
    const direct = channel.startsWith('D');
    const isRequest = (said: { text?: string }) => direct || mentionsUs(said, self);
    if (sharesEvents && (thread || direct) && isRequest(message) && !isOurs(message, self)) {
      const reading = readMessages(api, { channel, thread }).catch(() => []);
      const earlier = (await Promise.race([reading, setTimeout(OVERTAKEN.readMs, [], { ref: false })])).filter(
        (said) => {
          const age = Number(ts) - Number(said.ts);
          return age > 0 && age < OVERTAKEN.withinSeconds && isRequest(said) && !isOurs(said, self);
        },
      );
      for (const said of earlier.slice(-OVERTAKEN.most)) await hear({ ...said, channel } as InboundMessage, how);
    }
    await hear(message, how);
  }

  app.event('app_mention', ({ event, body }) =>
    hearInOrder(event as InboundMessage, { external: body.is_ext_shared_channel === true, mention: true }),
  );

  app.event('message', async ({ event, body }) => {
    const withdraw = (ts: string) => inbox.withdraw({ origin: 'slack', key: keyOf(event.channel, ts) });
    if (event.subtype === 'message_deleted') return withdraw(event.deleted_ts);
    if (event.subtype !== 'message_changed') {
      return hearInOrder(event as InboundMessage, { external: body.is_ext_shared_channel === true });
    }
    // A deleted message that has replies, such as our placeholder, stays as a tombstone.
    if ((event.message.subtype as string) === 'tombstone') await withdraw(event.message.ts);
  });

  app.action<BlockButtonAction>(/./, async ({ action, body }) => {
    const destination = { channel: body.channel?.id ?? body.container.channel_id, thread: body.message?.thread_ts };
    await inbox.press({
      action: action.action_id,
      value: action.value ?? '',
      actor: body.user.id,
      destination,
      messageId: body.container.message_ts,
    });
  });
  return hear;
}
