import { z } from 'zod';
import { acceptContent, type Content, contentArguments } from './content.ts';
import type { Events } from './events.ts';
import { findBareUrls, findPings, findUrls } from './exposure.ts';
import { flag, type Method, parseArguments } from './method.ts';
import { presentMessage } from './presentation.ts';
import { POSTING, TIER_3, TIER_4 } from './rate-limits.ts';
import { Refusal } from './refusal.ts';
import type { StoredMessage, Workspace } from './workspace.ts';

const MAX_EDITED_BYTES = 4000;

/** What the app's messages did, beyond being stored. */
export interface Effects {
  ephemerals: (Content & { channel: string; user: string; thread_ts?: string })[];
  /** Everyone paged, as mentions such as `<!here>` or `<@U1>`. */
  pings: string[];
  /** Every URL that Slack would have fetched. */
  unfurls: string[];
}

export const metadataArgument = z.object({ event_type: z.string(), event_payload: z.looseObject({}) }).optional();
export const target = z.object({ channel: z.string(), ts: z.string() });
const written = contentArguments.extend({
  channel: z.string(),
  link_names: flag,
  parse: z.string().optional(),
  metadata: metadataArgument,
});
const post = written.extend({ thread_ts: z.string().optional(), unfurl_links: flag, unfurl_media: flag });
const edit = written.extend(target.shape);
const ephemeral = written.extend({ user: z.string(), thread_ts: z.string().optional() });

export function chatMethods(workspace: Workspace, events: Events, effects: Effects): Record<string, Method> {
  // An edit has no unfurl flags, so it is taken to keep those of the post.
  const neverUnfurled = new WeakSet<StoredMessage>();

  function expose(message: StoredMessage, args: z.infer<typeof written>): void {
    effects.pings.push(...findPings(message, args.link_names === true || args.parse === 'full'));
    // A stream has no flags to keep, and whether its edits unfurl is unconfirmed.
    if (message.streamed) effects.unfurls.push(...findBareUrls(message));
    else if (!neverUnfurled.has(message)) effects.unfurls.push(...findUrls(message));
  }

  function ownMessage({ channel, ts }: z.infer<typeof target>, errorCode: string): StoredMessage {
    const message = workspace.message(workspace.joined(channel).id, ts);
    if (message.user !== workspace.bot.id) throw new Refusal(errorCode);
    return message;
  }

  return {
    'chat.postMessage': {
      limit: POSTING,
      run(raw, need) {
        need('chat:write');
        const args = parseArguments(post, raw);
        const channel = workspace.destination(args.channel).id;
        const { thread_ts, metadata } = args;
        const message = workspace.add(channel, { ...acceptContent(args), user: workspace.bot.id, thread_ts, metadata });
        if (args.unfurl_links === false && args.unfurl_media === false) neverUnfurled.add(message);
        expose(message, args);
        events.posted(message);
        return { channel, ts: message.ts, message: presentMessage(workspace, message) };
      },
    },
    'chat.update': {
      limit: TIER_3,
      run(raw, need) {
        need('chat:write');
        const args = parseArguments(edit, raw);
        const message = ownMessage(args, 'cant_update_message');
        if (message.streaming) throw new Refusal('streaming_state_conflict');
        const previous = { ...message };
        workspace.revise(message, acceptContent(args, MAX_EDITED_BYTES));
        message.metadata = args.metadata ?? message.metadata;
        expose(message, args);
        events.edited(message, previous);
        return {
          channel: message.channel,
          ts: message.ts,
          text: message.text,
          message: presentMessage(workspace, message),
        };
      },
    },
    'chat.delete': {
      limit: TIER_3,
      run(raw, need) {
        need('chat:write');
        const message = ownMessage(parseArguments(target, raw), 'cant_delete_message');
        events.deleted(message, workspace.remove(message));
        return { channel: message.channel, ts: message.ts };
      },
    },
    'chat.postEphemeral': {
      limit: TIER_4,
      run(raw, need) {
        need('chat:write');
        const args = parseArguments(ephemeral, raw);
        const where = { channel: workspace.joined(args.channel).id, thread_ts: args.thread_ts };
        effects.ephemerals.push({ ...where, user: workspace.user(args.user).id, ...acceptContent(args) });
        return { message_ts: workspace.nextTs() };
      },
    },
  };
}
