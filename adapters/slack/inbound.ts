import type { Trigger } from '../../ports/trigger.ts';
import type { Identity } from './identity.ts';
import { plainWords } from './words.ts';

export interface InboundMessage {
  type: string;
  subtype?: string;
  channel: string;
  channel_type?: string;
  user?: string;
  bot_id?: string;
  text?: string;
  ts: string;
  thread_ts?: string;
  files?: unknown[];
  attachments?: unknown[];
  blocks?: { type?: string }[];
}

const FROM_A_PERSON = [undefined, 'file_share', 'thread_broadcast'];

/** The request in an event, if a person addressed one to the bot. */
export function triggerOf(event: InboundMessage, self: Identity, external: boolean): Trigger | undefined {
  const { channel, user, ts, text = '' } = event;
  if (!user || event.bot_id || user === self.userId || !FROM_A_PERSON.includes(event.subtype)) return undefined;
  const direct = event.channel_type === 'im' || channel.startsWith('D');
  if (event.type !== 'app_mention' && !direct) return undefined;
  const thread = event.thread_ts ?? ts;
  return {
    origin: 'slack',
    // Not the event's id: twins, retries and edits of one message each have their own.
    key: `${channel}:${ts}`,
    messageId: ts,
    actor: user,
    authority: 'propose',
    audience: { place: channel, external },
    destination: { channel, thread },
    rich: Boolean(
      event.files?.length || event.attachments?.length || event.blocks?.some(({ type }) => type !== 'rich_text'),
    ),
    lane: direct && !event.thread_ts ? channel : `${channel}:${thread}`,
    text: plainWords(text.replace(new RegExp(`^\\s*<@${self.userId}(\\|[^>]*)?>[\\s,:]*`), '')).trim(),
  };
}
