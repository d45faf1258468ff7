import type { ConversationsRepliesResponse } from '@slack/web-api';
import type { Destination } from '../../ports/trigger.ts';
import { type Api, read } from './api.ts';
import { pagesOf } from './pages.ts';

export type SlackMessage = NonNullable<ConversationsRepliesResponse['messages']>[number];

const MAX_PAGES = 20;

/** A channel's newest messages before `latest`, oldest first. */
export async function readChannel(
  api: Api,
  channel: string,
  latest?: string,
): Promise<{ messages: SlackMessage[]; hasOlder: boolean }> {
  const { messages = [], has_more = false } = await read(api, (client) =>
    client.conversations.history({ channel, latest, limit: 200 }),
  );
  return { messages: (messages as SlackMessage[]).reverse(), hasOlder: has_more };
}

/** A whole thread, oldest first; or, with no thread, a channel's newest messages. */
export async function readMessages(api: Api, { channel, thread }: Destination): Promise<SlackMessage[]> {
  if (!thread) return (await readChannel(api, channel)).messages;
  const byTs = new Map<string | undefined, SlackMessage>();
  const pages = pagesOf(
    api,
    (client, paging) => client.conversations.replies({ channel, ts: thread, ...paging }),
    MAX_PAGES,
  );
  // Slack repeats the parent on every page.
  for await (const { messages = [] } of pages) for (const message of messages) byTs.set(message.ts, message);
  return [...byTs.values()];
}
