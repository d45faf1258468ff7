import type { Chat } from '../../ports/chat.ts';
import type { Effects } from '../../ports/effects.ts';
import type { Exclusively } from '../../ports/replicas.ts';
import type { Destination } from '../../ports/trigger.ts';
import { type Api, errorCode, isPermanent } from './api.ts';
import type { Identity } from './identity.ts';
import { escapeText } from './mrkdwn.ts';
import { slackPlaceholders } from './placeholders.ts';
import { slackPlacing } from './placing.ts';
import { type Part, render } from './render.ts';

const WAITING = 'hourglass_flowing_sand';
const UNEDITABLE = ['message_not_found', 'cant_update_message', 'edit_window_closed', 'block_mismatch'];
const ALREADY_SO = ['already_reacted', 'no_reaction', 'message_not_found'];

export function slackPosting(
  api: Api,
  self: Identity,
  effects: Effects,
  exclusively: Exclusively,
): Pick<Chat, 'show' | 'progress' | 'markWaiting' | 'whisper'> {
  const placing = slackPlacing(api, self, effects);
  const placeholders = slackPlaceholders(api, placing, exclusively);

  async function showPart(to: Destination, part: Part): Promise<void> {
    const { place, created } = await placing.once(to, part.marker, () => placing.post(to, part));
    if (created) return;
    await placing.edit(place, part).catch(async (error) => {
      if (!UNEDITABLE.includes(errorCode(error) ?? '')) throw error;
      // Slack may keep a stream's rich text from becoming sections. Its unchecked draft should not stay.
      if (errorCode(error) === 'block_mismatch') await api((client) => client.chat.delete(place)).catch(() => {});
      // The placeholder was deleted, or is locked. The answer is still owed.
      await placing.forget(part.marker);
      await showPart(to, part);
    });
  }

  return {
    progress: placeholders.show,

    async show(to, key, message) {
      await placeholders.close(key);
      await exclusively(`message ${key}`, async () => {
        for (const [index, part] of render(key, message).entries()) {
          await showPart(to, part).catch((error) =>
            Promise.reject(Object.assign(error, { permanent: isPermanent(error), partial: index > 0 })),
          );
        }
      });
    },

    async markWaiting({ destination, messageId }, waiting) {
      const reaction = { channel: destination.channel, timestamp: messageId, name: WAITING };
      await api(({ reactions }) => (waiting ? reactions.add(reaction) : reactions.remove(reaction))).catch((error) => {
        if (!ALREADY_SO.includes(errorCode(error) ?? '')) throw error;
      });
    },

    async whisper({ channel, thread }, user, text) {
      await api((client) => client.chat.postEphemeral({ channel, thread_ts: thread, user, text: escapeText(text) }));
    },
  };
}
