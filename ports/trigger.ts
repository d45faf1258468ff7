/** Where messages go. The runtime picks it; a model never does. */
export interface Destination {
  channel: string;
  thread?: string;
  /** Whose request it is, for a surface that streams only to a named person. */
  recipient?: { id: string; team: string };
}

/** Who will see the reply. */
export interface Audience {
  place: string;
  /** People from another organisation are there. */
  external: boolean;
  /** Only the requester is there. */
  direct: boolean;
}

export interface Trigger {
  /** An event is whatever nobody asked for: a webhook, a schedule or a script. Its messages go to Slack. */
  origin: 'slack' | 'terminal' | 'api' | 'event';
  /** Equal for every delivery of one request. */
  key: string;
  /** The message that asked, as its origin names it. */
  messageId: string;
  /** In epoch milliseconds. A message can arrive long after it was sent. */
  sentAt: number;
  /** Empty for an event that runs on nobody's behalf. */
  actor: string;
  /** The actor is a program. */
  automated: boolean;
  authority: 'propose' | 'read';
  /** An event suggested this request, so a change needs approval whatever the settings say. */
  suggested?: boolean;
  /** The only repositories that it may use, for a token that is limited to some. */
  repos?: string[];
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
  /** The message that has the button. */
  messageId: string;
}

/** The way in. Once a call resolves its input is stored, and the sender may be told so. */
export interface Inbox {
  accept(trigger: Trigger): Promise<void>;
  /** A reply in a thread that does not name Beavers. `isFollowUp` is asked only if its author made a request there. */
  overhear(trigger: Trigger, isFollowUp: () => Promise<boolean>): Promise<void>;
  /** A program opened a thread without naming Beavers. The text holds all that the message says. */
  notice(trigger: Trigger): Promise<void>;
  /** The message was deleted. */
  withdraw(request: Pick<Trigger, 'origin' | 'key'>): Promise<void>;
  press(press: Press): Promise<void>;
  /** The last day's requests, newest first: the places where a message may have been missed. */
  recent(origin: Trigger['origin']): Promise<Trigger[]>;
}
