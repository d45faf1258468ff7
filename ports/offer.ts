import type { ForgeDeed } from './forge-task.ts';
import type { Message } from './message.ts';
import type { ScheduleDeed } from './schedule.ts';

/** What code does if a person accepts. It is fixed when the offer is made. */
export type Deed = { is: 'remember'; path: string; fact: string } | ScheduleDeed | ForgeDeed;

/** Something that happens only on a person's press. Its card shows exactly what. */
export interface Offer {
  deed: Deed;
  card: Pick<Message, 'title' | 'blocks'>;
  /** The button's label. */
  accept: string;
}
