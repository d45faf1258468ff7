import type { Trigger } from '../../ports/trigger.ts';
import type { Identity } from './identity.ts';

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
}

const FROM_A_PERSON = [undefined, 'file_share', 'thread_broadcast'];

/** Slack's markup as words. Mentions of people stay, to be given names later. */
export function plainWords(text: string): string {
  return text
    .replace(/<([^@<>][^<>|]*)(?:\|([^<>]*))?>/g, (_, target: string, label?: string) => {
      if (target.startsWith('#')) return `#${label || target.slice(1)}`;
      if (target.startsWith('!')) return label || `@${target.slice(1)}`;
      // Slack turns what looks like an address, such as `main.py`, into a link with the typed text as its label.
      if (!label || label === target) return target;
      return target.endsWith(label) ? label : `${label} (${target})`;
    })
    .replaceAll('&lt;', '<')
    .replaceAll('&gt;', '>')
    .replaceAll('&amp;', '&');
}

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
    lane: direct && !event.thread_ts ? channel : `${channel}:${thread}`,
    text: plainWords(text.replace(new RegExp(`^\\s*<@${self.userId}(\\|[^>]*)?>[\\s,:]*`), '')).trim(),
  };
}
