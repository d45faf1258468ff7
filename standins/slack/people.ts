import type { Changes } from './changes.ts';
import { type Block, escapeTyped } from './content.ts';
import type { Events } from './events.ts';
import type { Files, SlackFile } from './files.ts';
import { addReaction } from './reactions.ts';
import type { Workspace } from './workspace.ts';

interface Said {
  channel: string;
  user: string;
  text?: string;
  thread?: string;
  /** Not checked: people and other apps can show more kinds of block than this app posts. */
  blocks?: object[];
  attachments?: object[];
  files?: SlackFile[];
  subtype?: string;
  /** Stored, but no event is ever sent, as for a message during a gap. */
  silently?: boolean;
}

interface Target {
  channel: string;
  ts: string;
}

/** What people and other bots do in the workspace. */
export function people(
  { workspace, events, changes }: { workspace: Workspace; events: Events; changes: Changes },
  uploads: Files,
) {
  return {
    /** Stores someone's message, raises its events and returns its `ts`. */
    say({ channel, user, text = '', thread, blocks = [], attachments, files, subtype, silently }: Said): string {
      const message = workspace.add(channel, {
        user: workspace.user(user).id,
        text: escapeTyped(text),
        blocks: blocks as Block[],
        thread_ts: thread,
        attachments,
        files: files?.map(uploads.asShared),
        subtype: subtype ?? (files?.length ? 'file_share' : undefined),
      });
      if (silently) changes.announce(message);
      else events.posted(message);
      return message.ts;
    },

    edit({ channel, ts, text }: Target & { text: string }): void {
      const message = workspace.message(channel, ts);
      const previous = { ...message };
      workspace.revise(message, { text: escapeTyped(text), blocks: [] });
      message.edited = { user: message.user, ts: workspace.nextTs() };
      events.edited(message, previous);
      events.mentionedAgain(message);
    },

    remove({ channel, ts }: Target): void {
      const message = workspace.message(channel, ts);
      events.deleted(message, workspace.remove(message));
    },

    react({ channel, ts, user, name }: Target & { user: string; name: string }): void {
      addReaction(workspace.message(channel, ts), name, workspace.user(user).id);
      changes.emit('change');
    },
  };
}
