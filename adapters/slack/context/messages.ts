import type { EarlierMessage, SharedFile } from '../../../ports/chat-context.ts';
import type { SlackMessage } from '../history.ts';
import { type Identity, isOurs } from '../identity.ts';
import { isTransient } from '../render.ts';
import { plainWords } from '../words.ts';
import type { SlackFile } from './files.ts';
import { beyondText, type Content, messageWords, replyWords } from './message-words.ts';

export interface MessageReader {
  isOwn(message: SlackMessage): boolean;
  /** False for Beavers' placeholders, and for notices of who came and went. */
  isWorthReading(message: SlackMessage): boolean;
  /** People appear as mentions, to be given names later. */
  read(message: SlackMessage): EarlierMessage;
  /** What a message holds beyond its text, if anything. */
  attachedTo(message: SlackMessage): EarlierMessage | undefined;
}

const NAMED_REACTORS = 3;
const COMING_AND_GOING = /^(channel|group)_(join|leave)$/;

function reactionsTo({ reactions = [] }: SlackMessage): string | undefined {
  const each = reactions.map(({ name, users = [], count = users.length }) => {
    const named = users.slice(0, NAMED_REACTORS).map((id) => `<@${id}>`);
    return [`:${name}:`, ...named, ...(count > named.length ? [`+${count - named.length}`] : [])].join(' ');
  });
  return each.join(', ') || undefined;
}

export function messageReader(self: Identity, shared: (file: SlackFile) => SharedFile): MessageReader {
  const isOwn = (message: SlackMessage) => isOurs(message, self);

  function read(message: SlackMessage): EarlierMessage {
    const { user, bot_id, bot_profile, username, ts: id, text = '' } = message as SlackMessage & { username?: string };
    const common = { id, reactions: reactionsTo(message), files: message.files?.map(shared) };
    if (isOwn(message)) return { ...common, speaker: 'you', text: replyWords(message as Content) };
    const words = messageWords(message as Content);
    if (user && !bot_id) return { ...common, speaker: `<@${user}>`, text: words, typed: plainWords(text) };
    // An app can post under any name, so the prefix is what tells it from a person and from Beavers.
    const name = username || bot_profile?.name || (user ? `<@${user}>` : 'unnamed');
    return { ...common, speaker: `app: ${name}`, text: words };
  }

  return {
    isOwn,
    read,
    isWorthReading: (message) =>
      isOwn(message) ? !isTransient(message) : !COMING_AND_GOING.test((message as { subtype?: string }).subtype ?? ''),
    attachedTo(message) {
      const { speaker, files } = read(message);
      const text = beyondText(message as Content);
      return text || files?.length ? { speaker, text, files } : undefined;
    },
  };
}
