import type { ConversationsRepliesResponse } from '@slack/web-api';
import type { Destination } from '../../ports/trigger.ts';
import { type Api, withRetries } from './api.ts';

export type SlackMessage = NonNullable<ConversationsRepliesResponse['messages']>[number];

const PAGE = 999;
const MAX_PAGES = 20;

/** A channel's newest messages before `latest`, oldest first. */
export async function readChannel(
  api: Api,
  channel: string,
  latest?: string,
): Promise<{ messages: SlackMessage[]; hasOlder: boolean }> {
  const { messages = [], has_more = false } = await withRetries(() =>
    api((client) => client.conversations.history({ channel, latest, limit: 200 })),
  );
  return { messages: (messages as SlackMessage[]).reverse(), hasOlder: has_more };
}

/** A whole thread, oldest first; or, with no thread, a channel's newest messages. */
export async function readMessages(api: Api, { channel, thread }: Destination): Promise<SlackMessage[]> {
  if (!thread) return (await readChannel(api, channel)).messages;
  const byTs = new Map<string | undefined, SlackMessage>();
  let cursor: string | undefined;
  for (let page = 0; page < MAX_PAGES; page++) {
    const reply = await withRetries(() =>
      api((client) => client.conversations.replies({ channel, ts: thread, limit: PAGE, cursor })),
    );
    // Slack repeats the parent on every page.
    for (const message of reply.messages ?? []) byTs.set(message.ts, message);
    cursor = reply.response_metadata?.next_cursor;
    if (!cursor) break;
  }
  return [...byTs.values()];
}
