import type { ForgeTask } from './forge-task.ts';
import type { Message } from './message.ts';
import type { Offer } from './offer.ts';
import type { ScheduleTask } from './schedule.ts';
import type { Destination } from './trigger.ts';

/** What a script or an alert system had to say. It is stored redacted. */
export interface Report {
  source: string;
  kind: string;
  summary: string;
  urgent: boolean;
  at: number;
}

/** Work that nobody is waiting for. It only reads. */
export type Task =
  | { is: 'report'; report: Report }
  /** `absorbs` names the runs whose reports it has taken over. */
  | { is: 'reports'; reports: Report[]; absorbs: string[] }
  /** The alert is its trigger's text. */
  | { is: 'alert' }
  | { is: 'check-in' }
  | ScheduleTask
  | ForgeTask;

/** What a task has to say. It is stored before it is shown. */
export interface Outcome {
  /** By default to the run's destination, as its reply. A key that was shown before is edited in place. */
  messages: { message: Message; to?: Destination; key?: string }[];
  /** Made at the run's destination, after the messages. */
  offers?: Offer[];
}
