import type { Excerpt } from '../../../ports/chat-context.ts';
import type { Trigger } from '../../../ports/trigger.ts';
import type { Api } from '../api.ts';
import { permalink } from '../channels.ts';
import { readChannel, readMessages, type SlackMessage } from '../history.ts';
import type { Identity } from '../identity.ts';
import type { MessageReader } from './messages.ts';
import { visibility } from './visibility.ts';

type Found = Omit<Excerpt, 'withNames'>;

interface Excerpts {
  recent(trigger: Trigger, before?: string): Promise<Found>;
  linked(trigger: Trigger, link: string, before?: string): Promise<Found>;
}

const PERMALINK = /\/archives\/([CDG][A-Z0-9]+)\/p(\d+)(\d{6})\b/;
const THREAD = /[?&;]thread_ts=(\d+\.\d+)/;
// One wording for every cause, so that it does not tell what exists or who is in it.
const REFUSAL =
  'That message cannot be read here: it may not exist, or I cannot confirm that everyone who will see the reply may see it. Ask for its text to be pasted.';

export function slackExcerpts(api: Api, self: Identity, reader: MessageReader): Excerpts {
  const isVisible = visibility(api, self);

  async function threadAround(channel: string, ts: string): Promise<SlackMessage[]> {
    const messages = await readMessages(api, { channel, thread: ts });
    // Asked for a reply, Slack returns it alone.
    const parent = messages[0]?.thread_ts;
    return parent && parent !== messages[0]?.ts ? readMessages(api, { channel, thread: parent }) : messages;
  }

  return {
    async recent({ destination: { channel } }, before) {
      const { messages, hasOlder } = await readChannel(api, channel, before);
      const withThread = (message: SlackMessage) => {
        const link = permalink(self, channel, message.ts);
        const thread = message.reply_count ? { replies: message.reply_count, link } : undefined;
        return { ...reader.read(message), thread };
      };
      return { messages: messages.filter(reader.isWorthReading).map(withThread), hasOlder };
    },

    async linked(trigger, link, before) {
      const [, channel, seconds, fraction] = PERMALINK.exec(link) ?? [];
      if (!channel) throw new Error('link must be the address of a Slack message, which ends in /archives/C…/p….');
      const linked = `${seconds}.${fraction}`;
      const thread = await isVisible(channel, trigger)
        .then((visible) => (visible ? threadAround(channel, THREAD.exec(link)?.[1] ?? linked) : []))
        .catch(() => []);
      if (!thread.some(({ ts }) => ts === linked)) throw new Error(REFUSAL);
      const wanted = thread.filter(({ ts }) => !before || Number(ts) < Number(before));
      return { messages: wanted.filter(reader.isWorthReading).map(reader.read), linked, hasOlder: false };
    },
  };
}
