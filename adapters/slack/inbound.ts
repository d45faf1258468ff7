import type { Trigger } from '../../ports/trigger.ts';
import { type Identity, isOurs } from './identity.ts';
import { plainWords } from './words.ts';

export interface InboundMessage {
  subtype?: string;
  channel: string;
  user?: string;
  user_team?: string;
  bot_id?: string;
  text?: string;
  ts: string;
  thread_ts?: string;
  files?: unknown[];
  attachments?: unknown[];
  blocks?: { type?: string }[];
}

const SPOKEN = [undefined, 'file_share', 'thread_broadcast', 'bot_message'];
const ANY_MENTION = /<(@[UW]|!(channel|here|everyone|subteam))/;

/** Not the event's id: twins, retries and edits of one message each have their own. */
export const keyOf = (channel: string, ts: string): string => `${channel}:${ts}`;

export const mentionsUs = ({ text = '' }: { text?: string }, self: Identity): boolean =>
  new RegExp(`<@${self.userId}[|>]`).test(text);

export const mentionsAnyone = ({ text = '' }: { text?: string }): boolean => ANY_MENTION.test(text);

/** The message as a request, if someone other than Beavers said it. Whether it was meant as one is decided elsewhere. */
export function triggerOf(message: InboundMessage, self: Identity, external: boolean): Trigger | undefined {
  const { channel, ts, text = '', thread_ts: thread = ts } = message;
  const actor = message.user ?? message.bot_id;
  if (!actor || isOurs(message, self) || !SPOKEN.includes(message.subtype)) return undefined;
  const automated = message.bot_id !== undefined;
  const us = `<@${self.userId}(\\|[^>]*)?>`;
  const direct = channel.startsWith('D');
  return {
    origin: 'slack',
    key: keyOf(channel, ts),
    messageId: ts,
    sentAt: Number(ts) * 1000,
    actor,
    automated,
    authority: automated ? 'read' : 'propose',
    audience: { place: channel, external, direct },
    destination: {
      channel,
      thread,
      recipient: automated ? undefined : { id: actor, team: message.user_team ?? self.teamId },
    },
    rich: Boolean(
      message.files?.length || message.attachments?.length || message.blocks?.some(({ type }) => type !== 'rich_text'),
    ),
    lane: direct && thread === ts ? channel : keyOf(channel, thread),
    text: plainWords(text.replace(new RegExp(`^\\s*${us}[\\s,:]*|,? ?${us}\\s*$`, 'g'), '')).trim(),
  };
}

type Said = Pick<Partial<InboundMessage>, 'user' | 'bot_id' | 'text' | 'ts'>;

/**
 * Whether a reply that names nobody carries on its author's exchange with Beavers. It does not if, since that
 * exchange, its author has named someone else or another person has spoken: then they are talking.
 */
export function isFollowUp(message: InboundMessage, self: Identity, thread: Said[]): boolean {
  for (const earlier of thread.filter(({ ts }) => Number(ts) < Number(message.ts)).reverse()) {
    if (isOurs(earlier, self)) return true;
    if (earlier.bot_id) continue;
    if (earlier.user !== message.user) return false;
    if (mentionsAnyone(earlier)) return mentionsUs(earlier, self);
  }
  return false;
}
