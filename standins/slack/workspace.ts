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
  timeZone?: string;
  deactivated?: boolean;
}

export interface User extends NewUser {
  id: string;
  team: string;
  botId?: string;
}

export interface NewChannel {
  name: string;
  private?: boolean;
  /** A direct conversation among several people. */
  groupMessage?: boolean;
  /** Shared with another organisation. */
  shared?: boolean;
  /** Besides the app's bot. Default: every full member of the workspace. */
  members?: string[];
  /** Default true. */
  botIsMember?: boolean;
}

export interface Channel {
  id: string;
  name: string;
  kind: 'channel' | 'group' | 'im' | 'mpim';
  shared: boolean;
  members?: string[];
  botIsMember: boolean;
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
  subtype?: string;
  attachments?: object[];
  files?: object[];
  edited?: { user: string; ts: string };
  reactions: { name: string; users: string[]; count: number }[];
  /** It is a stream that has not ended. */
  streaming: boolean;
  /** It began as a stream. */
  streamed?: boolean;
  /** Every form it has had, the current one last. `at` is a `performance.now()` time. */
  versions: { text: string; blocks: Block[]; at: number }[];
}

type NewMessage = Content &
  Pick<StoredMessage, 'user' | 'thread_ts' | 'metadata' | 'subtype' | 'attachments' | 'files'>;

/** The people, channels and messages of one workspace. */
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

  /** People from other organisations are not listed. */
  users(): User[] {
    return [...this.#users.values()].filter(({ external }) => !external);
  }

  addChannel({ name, shared = false, members, botIsMember = true, ...is }: NewChannel): Channel {
    const kind = is.groupMessage ? 'mpim' : is.private ? 'group' : 'channel';
    return this.#open({ id: this.nextId('C'), name, kind, shared, members, botIsMember });
  }

  members({ members, botIsMember }: Channel): string[] {
    const others = members ?? this.users().flatMap(({ id, guest, bot }) => (guest || bot ? [] : id));
    return [...new Set([...(botIsMember ? [this.bot.id] : []), ...others])];
  }

  dm(userId: string): Channel {
    const { id: user, external = false } = this.user(userId);
    const existing = this.#channels.values().find((channel) => channel.user === user);
    if (existing) return existing;
    const parties = { user, members: [user], botIsMember: true };
    return this.#open({ id: this.nextId('D'), name: 'directmessage', kind: 'im', shared: external, ...parties });
  }

  channel(id: string): Channel {
    const channel = this.#channels.get(id);
    if (!channel) throw new Refusal('channel_not_found');
    return channel;
  }

  /** A channel that the app may know of: a private one exists only for its members. */
  visible(id: string): Channel {
    const channel = this.channel(id);
    if (!channel.botIsMember && channel.kind !== 'channel') throw new Refusal('channel_not_found');
    return channel;
  }

  /** A channel that the app may read and write. */
  joined(id: string): Channel {
    const channel = this.visible(id);
    if (!channel.botIsMember) throw new Refusal('not_in_channel');
    return channel;
  }

  isShared(channel = ''): boolean {
    return this.#channels.get(channel)?.shared ?? false;
  }

  /** Where a post goes: a user id stands for the DM with that user. */
  destination(id: string): Channel {
    return this.#users.has(id) ? this.dm(id) : this.joined(id);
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
    const blank = { reactions: [], streaming: false, versions: [] };
    const message: StoredMessage = { ...draft, ...blank, channel, ts: this.nextTs(), thread_ts };
    this.revise(message, draft);
    this.channel(channel).messages.push(message);
    return message;
  }

  revise(message: StoredMessage, { text, blocks }: Content): void {
    Object.assign(message, { text, blocks });
    message.versions.push({ text, blocks, at: performance.now() });
  }

  /** A parent with replies leaves a tombstone, which is returned. */
  remove(message: StoredMessage): StoredMessage | undefined {
    const { channel, ts } = message;
    const { messages } = this.channel(channel);
    if (this.thread(channel, ts).length === 1) {
      messages.splice(messages.indexOf(message), 1);
      return undefined;
    }
    const content = { text: 'This message was deleted.', blocks: [] };
    const blank = { reactions: [], streaming: false, versions: [...message.versions] };
    const tombstone = { ...content, ...blank, channel, ts, user: 'USLACKBOT', subtype: 'tombstone' };
    this.revise(tombstone, content);
    messages[messages.indexOf(message)] = tombstone;
    return tombstone;
  }

  #open(details: Omit<Channel, 'messages'>): Channel {
    const channel = { ...details, messages: [] };
    this.#channels.set(channel.id, channel);
    return channel;
  }
}
