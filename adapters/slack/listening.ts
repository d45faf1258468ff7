import { setTimeout } from 'node:timers/promises';
import type { SlackEvent } from '@slack/web-api';
import type { Inbox } from '../../ports/trigger.ts';
import type { Api } from './api.ts';
import { type Content, messageWords } from './context/message-words.ts';
import { readMessages, type SlackMessage } from './history.ts';
import { type Identity, isOurs } from './identity.ts';
import { type InboundMessage, isFollowUp, keyOf, mentionsAnyone, mentionsUs, triggerOf } from './inbound.ts';
import type { Store } from './receiver.ts';

export type Hear = (
  message: InboundMessage,
  how: { external: boolean; mention?: boolean; thread?: SlackMessage[] },
) => Promise<void>;

interface Pressed {
  type: 'block_actions';
  actions: { action_id: string; value?: string }[];
  user: { id: string };
  channel?: { id: string };
  container: { channel_id: string; message_ts: string };
  message?: { thread_ts?: string };
}

/** Slack sends other kinds too, which are acknowledged and dropped. */
type Payload = Pressed | { type: 'event_callback'; event: SlackEvent; is_ext_shared_channel?: boolean };

interface ListeningParts {
  api: Api;
  self: Identity;
  inbox: Inbox;
  /** Other replicas have sockets too, and Slack gives each event to any one. */
  sharesEvents: boolean;
}

// Slack's last retry of an event comes after about six minutes.
const OVERTAKEN = { withinSeconds: 400, most: 20, readMs: 20_000 };

/** Hands what Slack says to the inbox: `store` takes what the socket delivers, and `hear` a message that was found. */
export function listen({ api, self, inbox, sharesEvents }: ListeningParts): { store: Store; hear: Hear } {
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

  async function happened(event: SlackEvent, external: boolean): Promise<void> {
    if (event.type === 'app_mention') return hearInOrder(event as InboundMessage, { external, mention: true });
    if (event.type !== 'message') return;
    const withdraw = (ts: string) => inbox.withdraw({ origin: 'slack', key: keyOf(event.channel, ts) });
    if (event.subtype === 'message_deleted') return withdraw(event.deleted_ts);
    if (event.subtype !== 'message_changed') return hearInOrder(event as InboundMessage, { external });
    // A deleted message that has replies, such as our placeholder, stays as a tombstone.
    if ((event.message.subtype as string) === 'tombstone') await withdraw(event.message.ts);
  }

  async function pressed({ actions: [action], user, channel, container, message }: Pressed): Promise<void> {
    if (!action) return;
    await inbox.press({
      action: action.action_id,
      value: action.value ?? '',
      actor: user.id,
      destination: { channel: channel?.id ?? container.channel_id, thread: message?.thread_ts },
      messageId: container.message_ts,
    });
  }

  const store: Store = async (delivered) => {
    const payload = delivered as Payload;
    if (payload.type === 'event_callback') await happened(payload.event, payload.is_ext_shared_channel === true);
    else if (payload.type === 'block_actions') await pressed(payload);
  };
  return { store, hear };
}
