import { randomUUID } from 'node:crypto';
import type { Chat } from '../../ports/chat.ts';
import type { ChatContext, EarlierMessage } from '../../ports/chat-context.ts';
import type { Button, Message } from '../../ports/message.ts';
import type { Press, Trigger } from '../../ports/trigger.ts';
import { renderMessage } from './render.ts';

export interface Terminal {
  chat: Chat;
  context: ChatContext;
  /** The person at the keyboard, who owns the home and so may approve. */
  user: string;
  trigger(text: string): Trigger;
  /** Presses a button of the last order or receipt that had any. */
  press(action: string): Press;
}

const USER = 'you';
const HERE = { channel: 'terminal' };
const OWNER = { channel: 'owner' };

/** One conversation on standard output. `asText` is how a message reads when it comes back as context. */
export function openTerminal(asText: (message: Message) => string): Terminal {
  const lane = randomUUID();
  const history: EarlierMessage[] = [];
  const printed = new Set<string>();
  let buttons: Button[] = [];

  return {
    user: USER,
    trigger(text) {
      const key = randomUUID();
      const audience = { place: 'terminal', external: false, direct: true };
      return {
        origin: 'terminal',
        key,
        messageId: key,
        sentAt: Date.now(),
        actor: USER,
        automated: false,
        authority: 'propose',
        audience,
        destination: HERE,
        lane,
        rich: false,
        text,
      };
    },
    press: (action) => ({
      action,
      value: buttons.find((button) => button.action === action)?.value ?? '',
      actor: USER,
      destination: HERE,
      messageId: '',
    }),

    context: {
      wordsOf: async ({ text }) => text,
      async conversation({ text }) {
        const earlier = [...history];
        history.push({ speaker: 'the owner', text, typed: text });
        return { requester: 'the owner', request: text, earlier };
      },
    },

    chat: {
      owner: OWNER,
      async show(to, key, message) {
        // A terminal cannot edit, so each message appears once, in its first form.
        if (printed.has(key)) return;
        printed.add(key);
        // An offer or a diff can come between an order and its approval.
        if (message.buttons?.some(({ action }) => action === 'approve')) buttons = message.buttons;
        if (to.channel === HERE.channel) history.push({ speaker: 'you', text: asText(message) });
        process.stdout.write(`${renderMessage(message, process.stdout)}\n\n`);
      },
      async whisper(_to, _person, text) {
        process.stderr.write(`${text}\n`);
      },
      // The commands print each step from the run's events, and take one request at a time.
      progress: async () => {},
      markWaiting: async () => {},
      standing: async () => 'member',
      presence: async () => 'present',
      timeZoneOf: async () => undefined,
      audienceAt: async (place) => ({ place, external: false, direct: true }),
      isPublic: async () => true,
      credit: async () => ({ name: 'the owner' }),
    },
  };
}
