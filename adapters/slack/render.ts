import type { KnownBlock } from '@slack/web-api';
import type { Button, Message } from '../../ports/message.ts';
import { bytesIn, escapeText, mrkdwnPieces, pack, SECTION_BYTES } from './mrkdwn.ts';

export interface Part {
  /** Marks the message, so that it can be found again after a crash. */
  marker: string;
  text: string;
  blocks: KnownBlock[];
}

// Slack refuses an edit whose text is over 4,000 bytes, though its documentation says characters.
const MESSAGE_BYTES = 3800;
const TITLE_AND_FOOTER = 200;
export const TRANSIENT = ':transient';

/** Whether one of our own messages is a placeholder. Slack decides where a stream's marker ends up, so all of it is searched. */
export const isTransient = ({ blocks }: { blocks?: unknown }): boolean =>
  JSON.stringify(blocks ?? []).includes(`${TRANSIENT}"`);

export const markerOf = (key: string, part: number): string => `${key}:${part}`;

const plain = (text: string) => ({ type: 'plain_text', text }) as const;

// Verbatim, or Slack would make links of addresses and pages of names.
const section = (text: string): KnownBlock => ({
  type: 'section',
  expand: true,
  text: { type: 'mrkdwn', text, verbatim: true },
});

export const actions = (buttons: Button[]): KnownBlock => ({
  type: 'actions',
  elements: buttons.map(({ label, action, value, style }) => ({
    type: 'button',
    text: plain(label),
    action_id: action,
    value,
    style,
  })),
});

function groupIntoMessages(pieces: string[], limit: number): string[][] {
  const groups: string[][] = [];
  let size = Number.POSITIVE_INFINITY;
  for (const piece of pieces) {
    size += bytesIn(piece) + 2;
    if (size > limit) {
      groups.push([]);
      size = bytesIn(piece);
    }
    groups.at(-1)?.push(piece);
  }
  return groups.length > 0 ? groups : [['…']];
}

/** The title goes on the first part, and the buttons and footer on the last. */
export function render(key: string, { title, blocks, buttons, footer }: Message): Part[] {
  const around = Math.max(TITLE_AND_FOOTER, bytesIn(escapeText([title, '', footer].join('\n\n'))));
  const groups = groupIntoMessages(blocks.flatMap(mrkdwnPieces), MESSAGE_BYTES - around);
  return groups.map((pieces, index) => {
    const heading = index === 0 && title ? [title] : [];
    const isLast = index === groups.length - 1;
    const closing = isLast && footer ? [footer] : [];
    const marker = markerOf(key, index);
    const all: KnownBlock[] = [
      ...heading.map((text) => ({ type: 'header', text: plain(text) }) as const),
      ...pack(pieces, '\n\n', SECTION_BYTES).map(section),
      ...(isLast && buttons ? [actions(buttons)] : []),
      ...closing.map((text): KnownBlock => ({ type: 'context', elements: [plain(text)] })),
    ];
    return {
      marker,
      text: [...heading.map(escapeText), ...pieces, ...closing.map(escapeText)].join('\n\n'),
      blocks: all.map((block, at) => (at === 0 ? { ...block, block_id: marker } : block)),
    };
  });
}
