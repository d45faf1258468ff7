import type { ModelMessage } from 'ai';
import type { Conversation } from '../../ports/chat-context.ts';
import type { Clock } from '../../ports/clock.ts';
import { prompt } from '../agent/prompts.ts';
import { fitting } from '../reading/bounded.ts';
import type { Reading } from '../reading/reading.ts';
import type { Redactor } from '../secrets/redactor.ts';
import { sanitise } from '../secrets/sanitise.ts';
import { clip } from '../text.ts';
import { cleaner } from './chat-text.ts';
import { linkNotes } from './github-links.ts';
import { showFiles } from './shared-files.ts';
import { renderThread, selectMessages } from './thread.ts';

/** The most text that an opening message holds besides the request itself. */
export const CONTEXT_CHARACTERS = 40_000;
const MESSAGE_CHARACTERS = 24_000;
const LINK_CHARACTERS = 2000;
// For the template's own words, the requester's name and the label of each image.
const FRAME_CHARACTERS = 2000;
const FILES = {
  characters: CONTEXT_CHARACTERS - MESSAGE_CHARACTERS - LINK_CHARACTERS - FRAME_CHARACTERS,
  images: 4,
  others: 6,
};

async function showLinks(texts: string[], reading: Reading, redactor: Redactor): Promise<string> {
  const notes = await linkNotes(texts, reading);
  if (notes.length === 0) return '';
  // Decoding a link can uncover what its first cleaning could not see.
  const cleaned = await redactor.redactCertain(sanitise(notes.join('\n')));
  return fitting(cleaned.split('\n'), LINK_CHARACTERS).join('\n');
}

/** The first message of a run: the request, and what was said around it. */
export async function openingMessage(
  conversation: Conversation,
  notes: { plan: boolean; waiting?: string },
  { reading, redactor, clock }: { reading: Reading; redactor: Redactor; clock: Clock },
): Promise<ModelMessage> {
  const { earlier, attached, unreadable, withNames } = conversation;
  const [clean, shown] = await Promise.all([
    cleaner([conversation.requester, conversation.request], redactor),
    selectMessages(attached ? [...earlier, attached] : earlier, {
      limit: MESSAGE_CHARACTERS,
      pinned: [0, earlier.length],
      withNames,
      redactor,
    }),
  ]);
  const request = clean(conversation.request);
  const messages = shown.map(({ message }) => message);
  // Not from Beavers' own replies, or an address that the model made up would become a link one turn later.
  for (const typed of [request, ...messages.map(({ typed = '' }) => typed)]) reading.evidence.sawUrlsIn(typed);

  const fromOthers = messages.filter(({ speaker }) => speaker !== 'you').map(({ text }) => text);
  const [files, links] = await Promise.all([
    showFiles(messages, FILES, redactor),
    showLinks([request, ...fromOthers.reverse()], reading, redactor),
  ]);
  const text = prompt('request', {
    today: new Date(clock.now()).toISOString().slice(0, 10),
    thread: renderThread(shown.filter(({ index }) => index < earlier.length)),
    attached: shown.find(({ index }) => index === earlier.length)?.line,
    ...notes,
    unreadable,
    files: files.text,
    links,
    requester: JSON.stringify(clip(clean(conversation.requester), 120)),
    request,
  });
  return { role: 'user', content: files.images.length > 0 ? [...files.images, { type: 'text', text }] : text };
}
