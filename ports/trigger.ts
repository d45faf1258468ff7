/** Where messages go. The runtime picks it; a model never does. */
export interface Destination {
  channel: string;
  thread?: string;
}

/** Who will see the reply. */
export interface Audience {
  place: string;
  /** People from another organisation are there. */
  external: boolean;
}

export interface Trigger {
  origin: 'slack' | 'terminal';
  /** Equal for every delivery of one request. */
  key: string;
  /** The message that asked, as its origin names it. */
  messageId: string;
  actor: string;
  authority: 'propose' | 'read';
  audience: Audience;
  destination: Destination;
  /** Requests in one lane are answered one at a time, in order. */
  lane: string;
  text: string;
  /** The message holds more than its text: files, a table, or an app's blocks. */
  rich: boolean;
}

export interface Press {
  action: string;
  value: string;
  actor: string;
  destination: Destination;
}

/** The way in. Once a call resolves its input is stored, and the sender may be told so. */
export interface Inbox {
  accept(trigger: Trigger): Promise<void>;
  press(press: Press): Promise<void>;
}
