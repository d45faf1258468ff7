import type { Message } from './message.ts';
import type { Audience, Destination, Trigger } from './trigger.ts';

export type Standing = 'member' | 'guest' | 'outsider';

export interface Chat {
  /** Where memory diffs go. */
  owner: Destination;
  /** Makes the message with this key look like this: posted once, whatever crashes, and edited from then on. */
  show(to: Destination, key: string, message: Message): Promise<void>;
  /** Tells one person, and nobody else there. */
  whisper(to: Destination, person: string, text: string): Promise<void>;
  /** Why this request gets no answer, if it does not. */
  refusal(trigger: Trigger): Promise<string | undefined>;
  /** Whether the whole workspace can read what is said there. False when unknown. */
  isPublic(audience: Audience): Promise<boolean>;
  /** The requester's name and the request's address, for records kept elsewhere. */
  credit(trigger: Trigger): Promise<{ name: string; url?: string }>;
}
