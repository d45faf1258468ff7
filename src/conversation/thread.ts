import type { EarlierMessage } from '../../ports/chat-context.ts';
import { clip, fitting } from '../reading/bounded.ts';

const THREAD_CHARACTERS = 24_000;
const MESSAGE_CHARACTERS = 6000;

/** One JSON line per message, so that no message can pose as another speaker. A long thread keeps its first and newest. */
export function renderThread(earlier: EarlierMessage[]): string {
  const [first, ...replies] = earlier.map(({ speaker, text }) =>
    JSON.stringify({ from: speaker, text: clip(text, MESSAGE_CHARACTERS) }),
  );
  if (first === undefined) return '';
  const newest = fitting(replies.toReversed(), THREAD_CHARACTERS - first.length).reverse();
  const omitted = replies.length - newest.length;
  return [first, ...(omitted > 0 ? [`[${omitted} messages left out]`] : []), ...newest].join('\n');
}
