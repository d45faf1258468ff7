import { z } from 'zod';
import type { Changes } from './changes.ts';
import { type Effects, metadataArgument, target } from './chat-methods.ts';
import { chunkArguments, withChunks } from './chunks.ts';
import type { Content } from './content.ts';
import type { Events } from './events.ts';
import { findPings } from './exposure.ts';
import { type Method, parseArguments } from './method.ts';
import { presentMessage } from './presentation.ts';
import { TIER_2, TIER_4 } from './rate-limits.ts';
import { Refusal } from './refusal.ts';
import type { StoredMessage, Workspace } from './workspace.ts';

export interface StreamOptions {
  /** False for a workspace where no stream can start. Default true. */
  streaming?: boolean;
  /** A stream ends this long after its start, however busy it is. Default five minutes. */
  streamLifetimeMs?: number;
}

const NOTHING: Content = { text: '', blocks: [] };

const start = chunkArguments.extend({
  channel: z.string(),
  thread_ts: z.string().min(1),
  recipient_user_id: z.string().optional(),
  recipient_team_id: z.string().optional(),
  task_display_mode: z.enum(['timeline', 'plan']).optional(),
});
const append = chunkArguments.extend(target.shape);
const stop = append.extend({ blocks: z.unknown().optional(), metadata: metadataArgument });

/** Messages that are written a piece at a time. */
export function createStreams(
  { workspace, events, changes }: { workspace: Workspace; events: Events; changes: Changes },
  effects: Effects,
  { streaming = true, streamLifetimeMs = 300_000 }: StreamOptions,
) {
  const expiries = new Map<StoredMessage, NodeJS.Timeout>();

  function end(message: StoredMessage): void {
    clearTimeout(expiries.get(message));
    expiries.delete(message);
    message.streaming = false;
  }

  function expire(message: StoredMessage): void {
    end(message);
    changes.emit('change');
  }

  function liveStream({ channel, ts }: z.infer<typeof target>): StoredMessage {
    const message = workspace.message(workspace.joined(channel).id, ts);
    if (message.user !== workspace.bot.id) throw new Refusal('message_not_owned_by_app');
    if (!message.streaming) throw new Refusal('message_not_in_streaming_state');
    return message;
  }

  /** Looks at the whole message, as a mention can be split over two chunks. */
  function pageNewlyMentioned(previous: Content, current: Content): void {
    const paged = findPings(previous, false);
    effects.pings.push(...findPings(current, false).filter((ping) => !paged.includes(ping)));
  }

  function show(message: StoredMessage, content: Content): void {
    const previous = { ...message };
    workspace.revise(message, content);
    pageNewlyMentioned(previous, content);
    events.edited(message, previous);
  }

  const methods: Record<string, Method> = {
    'chat.startStream': {
      limit: TIER_2,
      run(raw, need) {
        need('chat:write');
        if (!streaming) throw new Refusal('feature_not_enabled');
        const args = parseArguments(start, raw);
        const { id: channel, kind } = workspace.joined(args.channel);
        if (kind !== 'im' && !args.recipient_user_id) throw new Refusal('missing_recipient_user_id');
        if (kind !== 'im' && !args.recipient_team_id) throw new Refusal('missing_recipient_team_id');
        if (args.recipient_user_id) workspace.user(args.recipient_user_id);
        const content = withChunks(NOTHING, args);
        const message = workspace.add(channel, { ...content, user: workspace.bot.id, thread_ts: args.thread_ts });
        message.streaming = true;
        message.streamed = true;
        expiries.set(message, setTimeout(expire, streamLifetimeMs, message));
        pageNewlyMentioned(NOTHING, content);
        events.posted(message);
        return { channel, ts: message.ts };
      },
    },
    'chat.appendStream': {
      limit: TIER_4,
      run(raw, need) {
        need('chat:write');
        const args = parseArguments(append, raw);
        const message = liveStream(args);
        if (!args.markdown_text && !args.chunks) throw new Refusal('no_text');
        show(message, withChunks(message, args));
        return { channel: message.channel, ts: message.ts };
      },
    },
    'chat.stopStream': {
      limit: TIER_2,
      run(raw, need) {
        need('chat:write');
        const args = parseArguments(stop, raw);
        const message = liveStream(args);
        const content = withChunks(message, args, args.blocks);
        end(message);
        message.metadata = args.metadata;
        show(message, content);
        return { channel: message.channel, ts: message.ts, message: presentMessage(workspace, message) };
      },
    },
  };

  return {
    methods,
    expireAll(): void {
      for (const message of [...expiries.keys()]) expire(message);
    },
  };
}
