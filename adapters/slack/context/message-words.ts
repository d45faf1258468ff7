import { plainWords } from '../words.ts';
import { type Attachment, attachmentPassages, blockPassages, type Element, wordsOf } from './blocks.ts';

export interface Content {
  text?: string;
  blocks?: Element[];
  attachments?: Attachment[];
}

// Footers, buttons and lists of steps.
const AROUND_A_REPLY = ['context', 'actions', 'plan', 'task_card'];

// A mention or a link can touch the next word, so only numbers must match whole.
const withoutMarkup = (words: string) => words.replace(/\d+/g, '\0$&\0').replace(/[\s\p{P}\p{Sm}`]+/gu, '');

function says(text: string): (words: string) => boolean {
  const whole = withoutMarkup(text);
  return (words) => whole.includes(withoutMarkup(words));
}

/** What the blocks and attachments add to `text`. */
export function beyondText({ text = '', blocks = [], attachments = [] }: Content): string {
  const isSaid = says(plainWords(text));
  return [...blocks.flatMap(blockPassages), ...attachments.flatMap(attachmentPassages)]
    .filter(({ words, substance }) => words.trim() && !(text && substance.every(isSaid)))
    .map(({ words }) => words.trimEnd())
    .join('\n');
}

export function messageWords(content: Content): string {
  const text = plainWords(content.text ?? '');
  const more = beyondText(content);
  if (!more) return text;
  // An app's `text` is often only the start of its blocks, for notifications.
  return says(more)(text) ? more : `${text}\n${more}`;
}

/** One of Beavers' own messages. */
export function replyWords({ text = '', blocks = [] }: Content): string {
  const footer = wordsOf(blocks.findLast(({ type }) => type === 'context'));
  const words = messageWords({ text, blocks: blocks.filter(({ type = '' }) => !AROUND_A_REPLY.includes(type)) });
  const at = footer ? words.lastIndexOf(footer) : -1;
  return at === -1 ? words : (words.slice(0, at) + words.slice(at + footer.length)).trim();
}
