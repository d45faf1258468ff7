import { randomUUID } from 'node:crypto';
import type { Changes } from './changes.ts';
import { findButton } from './content.ts';
import type { Grants } from './manifest.ts';
import { presentMessage } from './presentation.ts';
import type { Ack, SocketMode } from './socket-mode.ts';
import { APP_ID, type Channel, type StoredMessage, TEAM_ID, type Workspace } from './workspace.ts';

/** The word for each kind of conversation in scope and subscription names. */
export const FAMILY: Record<Channel['kind'], string> = { channel: 'channels', group: 'groups', im: 'im', mpim: 'mpim' };

export interface SlackEvent {
  type: string;
  channel?: string;
  [field: string]: unknown;
}

export interface Click {
  channel: string;
  ts: string;
  user: string;
  /** The button's label. */
  button: string;
}

/** Turns what happens in the workspace into what the app is told. */
export class Events {
  readonly #raised = new WeakMap<StoredMessage, Ack['payload'][]>();
  readonly #workspace: Workspace;
  readonly #sockets: SocketMode;
  readonly #changes: Changes;
  readonly #grants: Grants;

  constructor(workspace: Workspace, sockets: SocketMode, changes: Changes, grants: Grants) {
    this.#workspace = workspace;
    this.#sockets = sockets;
    this.#changes = changes;
    this.#grants = grants;
  }

  posted(message: StoredMessage): void {
    const channel = this.#workspace.channel(message.channel);
    const events = this.#mentionsIn(message);
    if (this.#hearsMessagesIn(channel)) events.push({ ...this.#asEvent(message), channel_type: channel.kind });
    const payloads = events.map((event) => this.#wrap(event));
    this.#raised.set(message, payloads);
    for (const payload of payloads) void this.#sockets.sendEvent(payload);
    this.#changes.announce(message);
  }

  edited(message: StoredMessage, previous: StoredMessage): void {
    this.#raiseHidden(message.channel, {
      subtype: 'message_changed',
      message: presentMessage(this.#workspace, message),
      previous_message: presentMessage(this.#workspace, previous),
    });
    this.#changes.announce(message);
  }

  /** A person's edit raises the mention again, with a new event id. */
  mentionedAgain(message: StoredMessage): void {
    for (const event of this.#mentionsIn(message)) void this.deliver(event);
  }

  deleted(message: StoredMessage, tombstone: StoredMessage | undefined): void {
    if (tombstone) {
      this.edited(tombstone, message);
      return;
    }
    const previous_message = presentMessage(this.#workspace, message);
    this.#raiseHidden(message.channel, { subtype: 'message_deleted', deleted_ts: message.ts, previous_message });
    this.#changes.emit('change');
  }

  deliver(event: SlackEvent): Promise<Ack> {
    return this.#sockets.sendEvent(this.#wrap(event));
  }

  async redeliver(channel: string, ts: string): Promise<Ack[]> {
    const payloads = this.#raised.get(this.#workspace.message(channel, ts));
    if (!payloads?.length) throw new Error(`Message ${ts} raised no event.`);
    return Promise.all(payloads.map((payload) => this.#sockets.sendEvent(payload, 1)));
  }

  async click({ channel, ts, user, button: label }: Click): Promise<Ack> {
    const message = this.#workspace.message(channel, ts);
    const button = findButton(message.blocks, label);
    if (!button) throw new Error(`Message ${ts} has no "${label}" button.`);
    const { name, team } = this.#workspace.user(user);
    return this.#sockets.sendInteraction({
      type: 'block_actions',
      api_app_id: APP_ID,
      team: { id: TEAM_ID, domain: 'stand-in' },
      user: { id: user, name, username: name, team_id: team },
      channel: { id: channel, name: this.#workspace.channel(channel).name },
      container: {
        type: 'message',
        channel_id: channel,
        message_ts: ts,
        thread_ts: message.thread_ts,
        is_ephemeral: false,
      },
      message: presentMessage(this.#workspace, message),
      trigger_id: randomUUID(),
      actions: [{ action_id: 'unnamed', ...button, action_ts: this.#workspace.nextTs() }],
    });
  }

  #asEvent(message: StoredMessage): SlackEvent {
    return { ...presentMessage(this.#workspace, message), channel: message.channel, event_ts: message.ts };
  }

  #mentionsIn(message: StoredMessage): SlackEvent[] {
    const mentioned = new RegExp(`<@${this.#workspace.bot.id}[|>]`).test(message.text);
    const { botIsMember, kind } = this.#workspace.channel(message.channel);
    // Reports differ on whether a group message raises this event, so the app must do without.
    if (kind === 'mpim') return [];
    if (!mentioned || !botIsMember || !this.#hears('app_mention', 'app_mentions:read')) return [];
    const subtype = message.subtype === 'file_share' ? undefined : message.subtype;
    return [{ ...this.#asEvent(message), type: 'app_mention', subtype }];
  }

  #raiseHidden(channelId: string, fields: object): void {
    const channel = this.#workspace.channel(channelId);
    if (!this.#hearsMessagesIn(channel)) return;
    const ts = this.#workspace.nextTs();
    const where = { channel: channel.id, channel_type: channel.kind };
    void this.deliver({ type: 'message', hidden: true, ts, event_ts: ts, ...where, ...fields });
  }

  #hearsMessagesIn({ kind, botIsMember }: Channel): boolean {
    return botIsMember && this.#hears(`message.${FAMILY[kind]}`, `${FAMILY[kind]}:history`);
  }

  #hears(subscription: string, scope: string): boolean {
    return this.#grants.events.includes(subscription) && this.#grants.scopes.includes(scope);
  }

  #wrap(event: SlackEvent): Ack['payload'] {
    return {
      type: 'event_callback',
      team_id: TEAM_ID,
      api_app_id: APP_ID,
      event,
      event_id: this.#workspace.nextId('Ev'),
      event_time: Math.floor(Date.now() / 1000),
      authorizations: [{ team_id: TEAM_ID, user_id: this.#workspace.bot.id, is_bot: true }],
      is_ext_shared_channel: this.#workspace.isShared(event.channel),
    };
  }
}
