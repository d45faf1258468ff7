import { z } from 'zod';
import type { ChatContext, EarlierMessage, Excerpt } from '../../ports/chat-context.ts';
import type { Trigger } from '../../ports/trigger.ts';
import { defineTool, type Tool } from '../agent/tool.ts';
import { RESULT_CHARACTERS } from '../reading/bounded.ts';
import type { Redactor } from '../secrets/redactor.ts';
import { showFiles } from './shared-files.ts';
import { renderThread, selectMessages } from './thread.ts';

// A tool's result is text, so it has no images.
const LINKED_FILES = { characters: 4000, images: 0, others: 2 };

const input = z.strictObject({
  link: z.string().optional(),
  before: z
    .string()
    .refine((id) => /^\d+\.\d+$/.test(id), 'must be the value that an earlier result gave')
    .optional(),
});

export const READ_SLACK = {
  name: 'read_slack',
  description: "Read this channel's recent messages or, given a Slack message's link, that message and its thread.",
  input,
};

const timeOf = (id?: string) => `${new Date(Number(id) * 1000).toISOString().slice(0, 16)}Z`;

async function render({ messages, linked, hasOlder, withNames }: Excerpt, redactor: Redactor): Promise<string> {
  const linkedAt = messages.findIndex(({ id }) => id === linked);
  const files = messages[linkedAt]?.files?.length ? LINKED_FILES.characters : 0;
  const details = ({ id, thread }: EarlierMessage) => ({
    at: timeOf(id),
    linked: id === linked || undefined,
    ...thread,
  });
  const shown = await selectMessages(messages, {
    limit: RESULT_CHARACTERS - files,
    pinned: linked ? [0, linkedAt] : [],
    details,
    withNames,
    redactor,
  });
  if (shown.length === 0) return 'There are no messages to show.';

  const linkedMessage = shown.filter(({ index }) => index === linkedAt).map(({ message }) => message);
  const afterLastGap = shown.findLast(({ index }, at) => index !== (shown[at - 1]?.index ?? -1) + 1);
  const resumeAt = afterLastGap ?? (hasOlder ? shown[0] : undefined);
  return [
    renderThread(shown),
    (await showFiles(linkedMessage, LINKED_FILES, redactor)).text,
    resumeAt && `[cut: call again with before="${resumeAt.message.id}" for older messages]`,
  ]
    .filter(Boolean)
    .join('\n');
}

/** A terminal has no other messages to read, and a token may read none, so they get no tool. */
export function chatTools({ read }: ChatContext, trigger: Trigger, redactor: Redactor): Tool[] {
  if (!read || trigger.origin === 'api') return [];
  return [
    defineTool({
      ...READ_SLACK,
      run: async (query) => render(await read(trigger, query), redactor),
    }),
  ];
}
