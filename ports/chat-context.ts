import type { Trigger } from './trigger.ts';

export type FileContent = { text: string } | { base64: string; mediaType: string } | { skipped: string };

export interface SharedFile {
  name: string;
  /** Also true while its type is unknown. */
  mayBeImage: boolean;
  /** Downloads it. A failure is a reason for skipping, and never a rejection. */
  open(): Promise<FileContent>;
}

export interface EarlierMessage {
  /** `you` for Beavers, which no other speaker can be called. */
  speaker: string;
  text: string;
  /** The part of the text that a person wrote, without previews and forwarded messages. */
  typed?: string;
  reactions?: string;
  files?: SharedFile[];
  /** Orders it among its channel's messages. */
  id?: string;
  /** For a message that is shown without its replies. */
  thread?: { replies: number; link: string };
}

/** Puts names in place of people's ids. Each costs a look-up, so it is left until the messages are chosen. */
export type WithNames = (messages: EarlierMessage[]) => Promise<EarlierMessage[]>;

export interface Conversation {
  requester: string;
  /** The request, with the surface's own markup turned into words. */
  request: string;
  /** What the request holds beyond its text. */
  attached?: EarlierMessage;
  earlier: EarlierMessage[];
  /** Why the earlier messages, and anything attached, could not be read. */
  unreadable?: string;
  withNames?: WithNames;
}

export interface Excerpt {
  /** Oldest first. */
  messages: EarlierMessage[];
  /** The id of the message that a link named. */
  linked?: string;
  hasOlder: boolean;
  withNames: WithNames;
}

/** What people said around a request. It only reads. */
export interface ChatContext {
  conversation(trigger: Trigger): Promise<Conversation>;
  /** Its text alone, with names in place of people's ids. */
  wordsOf(trigger: Trigger): Promise<string>;
  /**
   * A linked message's thread, or else the request's channel, up to the id `before`.
   * Rejects unless everyone who will see the reply may see it.
   */
  read?: (trigger: Trigger, query: { link?: string; before?: string }) => Promise<Excerpt>;
}
