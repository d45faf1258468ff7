import type { Block, Content } from './content.ts';
import { Refusal } from './refusal.ts';

export const TEAM_ID = 'T0STANDIN';
export const APP_ID = 'A0STANDIN';

export interface NewUser {
  name: string;
  guest?: boolean;
  /** From another organisation, through Slack Connect. */
  external?: boolean;
  bot?: boolean;
}

export interface User extends NewUser {
  id: string;
  team: string;
  botId?: string;
}

export interface NewChannel {
  name: string;
  private?: boolean;
  /** Shared with another organisation. */
  shared?: boolean;
}

export interface Channel {
  id: string;
  name: string;
  kind: 'channel' | 'group' | 'im';
  shared: boolean;
  /** The other party of a DM. */
  user?: string;
  /** Oldest first, thread replies included. */
  messages: StoredMessage[];
}

export interface StoredMessage extends Content {
  channel: string;
  ts: string;
  user: string;
  thread_ts?: string;
  metadata?: object;
  /** Every form it has had, the current one last. `at` is a `performance.now()` time. */
  versions: { text: string; blocks: Block[]; at: number }[];
}

type NewMessage = Content & Pick<StoredMessage, 'user' | 'thread_ts' | 'metadata'>;

/** The people, channels and messages of one workspace. The app's bot is in every channel. */
export class Workspace {
  readonly #users = new Map<string, User>();
  readonly #channels = new Map<string, Channel>();
  #lastId = 0;
  #lastMicros = 0;
  readonly bot = this.addUser({ name: 'Beavers', bot: true });

  nextId(prefix: string): string {
    return `${prefix}${String(++this.#lastId).padStart(8, '0')}`;
  }

  /** A `ts` is both a time and an id, so it never repeats or goes back. */
  nextTs(): string {
    this.#lastMicros = Math.max(this.#lastMicros + 1, Date.now() * 1000);
    return String(this.#lastMicros).replace(/\d{6}$/, '.$&');
  }

  addUser(details: NewUser): User {
    const team = details.external ? 'T0OUTSIDE' : TEAM_ID;
    const user = { ...details, id: this.nextId('U'), team, botId: details.bot ? this.nextId('B') : undefined };
    this.#users.set(user.id, user);
    return user;
  }

  user(id: string): User {
    const user = this.#users.get(id);
    if (!user) throw new Refusal('user_not_found');
    return user;
  }

  addChannel({ name, private: isPrivate, shared = false }: NewChannel): Channel {
    return this.#open({ id: this.nextId('C'), name, kind: isPrivate ? 'group' : 'channel', shared, messages: [] });
  }

  dm(userId: string): Channel {
    const { id: user, external = false } = this.user(userId);
    const existing = this.#channels.values().find((channel) => channel.user === user);
    if (existing) return existing;
    return this.#open({
      id: this.nextId('D'),
      name: 'directmessage',
      kind: 'im',
      shared: external,
      user,
      messages: [],
    });
  }

  channel(id: string): Channel {
    const channel = this.#channels.get(id);
    if (!channel) throw new Refusal('channel_not_found');
    return channel;
  }

  isShared(channel = ''): boolean {
    return this.#channels.get(channel)?.shared ?? false;
  }

  /** Where a post goes: a user id stands for the DM with that user. */
  destination(id: string): Channel {
    return this.#users.has(id) ? this.dm(id) : this.channel(id);
  }

  message(channel: string, ts: string, errorCode = 'message_not_found'): StoredMessage {
    const message = this.channel(channel).messages.findLast((candidate) => candidate.ts === ts);
    if (!message) throw new Refusal(errorCode);
    return message;
  }

  /** The parent, then its replies. */
  thread(channel: string, ts: string): StoredMessage[] {
    return this.channel(channel).messages.filter((message) => message.ts === ts || message.thread_ts === ts);
  }

  add(channel: string, draft: NewMessage): StoredMessage {
    const parent = draft.thread_ts ? this.message(channel, draft.thread_ts, 'thread_not_found') : undefined;
    // Threads do not nest: a reply to a reply joins the same thread.
    const thread_ts = parent?.thread_ts ?? parent?.ts;
    const message: StoredMessage = { ...draft, channel, ts: this.nextTs(), thread_ts, versions: [] };
    this.revise(message, draft);
    this.channel(channel).messages.push(message);
    return message;
  }

  revise(message: StoredMessage, { text, blocks }: Content): void {
    Object.assign(message, { text, blocks });
    message.versions.push({ text, blocks, at: performance.now() });
  }

  remove(message: StoredMessage): void {
    const { messages } = this.channel(message.channel);
    messages.splice(messages.indexOf(message), 1);
  }

  /** A message as events and the Web API show it. */
  present(message: StoredMessage, withMetadata = true) {
    const { ts, user, text, blocks, thread_ts, metadata } = message;
    const author = this.user(user);
    const replies = thread_ts ? [] : this.thread(message.channel, ts).slice(1);
    return {
      type: 'message',
      ts,
      user,
      text,
      team: author.team,
      thread_ts,
      ...(blocks.length > 0 && { blocks }),
      ...(replies.length > 0 && { thread_ts: ts, reply_count: replies.length, latest_reply: replies.at(-1)?.ts }),
      ...(author.bot && { bot_id: author.botId, bot_profile: { id: author.botId, name: author.name } }),
      ...(author === this.bot && { app_id: APP_ID }),
      ...(author.external && { user_team: author.team }),
      ...(withMetadata && { metadata }),
    };
  }

  #open(channel: Channel): Channel {
    this.#channels.set(channel.id, channel);
    return channel;
  }
}
