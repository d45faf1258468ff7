import type { Message, Progress } from './message.ts';
import type { Audience, Destination, Trigger } from './trigger.ts';

export type Standing = 'member' | 'guest' | 'outsider' | 'bot';

export interface Chat {
  /** Where memory diffs go. */
  owner: Destination;
  /**
   * Makes the message with this key look like this: posted once, whatever crashes, and edited from then on.
   * It rejects with `permanent: true` on its error when trying again cannot help, and with `partial: true` when
   * the start of the message is showing.
   */
  show(to: Destination, key: string, message: Message): Promise<void>;
  /** Holds the place of the message with this key. The first call shows at once; later ones may be paced or skipped. */
  progress(to: Destination, key: string, progress: Progress): Promise<void>;
  /** Shows, or stops showing, that a message was heard and is waiting to be taken in. */
  markWaiting(trigger: Trigger, waiting: boolean): Promise<void>;
  /** Tells one person, and nobody else there. */
  whisper(to: Destination, person: string, text: string): Promise<void>;
  standing(person: string): Promise<Standing>;
  /** Whether the person is in that conversation now. It trusts no earlier answer, and renews their `standing` too. */
  presence(person: string, channel: string): Promise<'present' | 'absent' | 'deactivated'>;
  /** As their profile names it, such as Europe/Berlin. */
  timeZoneOf(person: string): Promise<string | undefined>;
  /** Whether the whole workspace can read what is said there. False when unknown. `fresh` trusts no earlier answer. */
  isPublic(audience: Audience, fresh?: boolean): Promise<boolean>;
  /** Who would see a message there now. A person's id stands for the direct conversation with them. */
  audienceAt(channel: string): Promise<Audience>;
  /** The requester's name and the request's address, for records kept elsewhere. */
  credit(trigger: Trigger): Promise<{ name: string; url?: string }>;
}
