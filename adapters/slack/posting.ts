import type { Chat } from '../../ports/chat.ts';
import type { Effects } from '../../ports/effects.ts';
import type { Destination } from '../../ports/trigger.ts';
import { type Api, errorCode } from './api.ts';
import { readMessages } from './history.ts';
import type { Identity } from './identity.ts';
import { escapeText } from './mrkdwn.ts';
import { type Part, render, TRANSIENT } from './render.ts';

export function slackPosting(api: Api, self: Identity, effects: Effects): Pick<Chat, 'show' | 'whisper'> {
  async function post({ channel, thread }: Destination, { text, blocks }: Part): Promise<string> {
    const quiet = { parse: 'none', unfurl_links: false, unfurl_media: false } as const;
    const posted = await api((client) =>
      client.chat.postMessage({ channel, thread_ts: thread, text, blocks, ...quiet }),
    );
    return `${posted.channel ?? channel} ${posted.ts}`;
  }

  async function find(to: Destination, { marker }: Part): Promise<string | undefined> {
    const isPerson = /^[UW]/.test(to.channel);
    const dm = isPerson ? await api((client) => client.conversations.open({ users: to.channel })) : undefined;
    const channel = dm?.channel?.id ?? to.channel;
    const found = (await readMessages(api, { ...to, channel })).find(
      ({ user, bot_id, blocks }) =>
        (user === self.userId || bot_id === self.botId) && blocks?.[0]?.block_id?.replace(TRANSIENT, '') === marker,
    );
    return found && `${channel} ${found.ts}`;
  }

  async function showPart(to: Destination, part: Part): Promise<void> {
    const key = `slack:${part.marker}`;
    const { result, performed } = await effects.once({
      key,
      perform: () => post(to, part),
      lookUp: () => find(to, part),
    });
    if (performed) return;
    const [channel = '', ts = ''] = result.split(' ');
    try {
      await api((client) => client.chat.update({ channel, ts, text: part.text, blocks: part.blocks, parse: 'none' }));
    } catch (error) {
      if (errorCode(error) !== 'message_not_found') throw error;
      // Someone deleted the placeholder. The answer is still owed.
      await effects.forget(key);
      await showPart(to, part);
    }
  }

  return {
    async show(to, key, message) {
      for (const part of render(key, message)) await showPart(to, part);
    },
    async whisper({ channel, thread }, user, text) {
      await api((client) => client.chat.postEphemeral({ channel, thread_ts: thread, user, text: escapeText(text) }));
    },
  };
}
