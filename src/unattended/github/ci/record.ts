import type { DutyParts } from '../../duty.ts';

export interface Subject {
  repo: string;
  commit: string;
}

/** What has been said about a commit that failed. */
export interface CiRecord {
  /** The channel, or the people, that have its message. */
  places: string[];
  /** The names of all its checks that have ever failed. */
  failed: string[];
  passes: boolean;
  /** Where a fix belongs. With neither, on the default branch. */
  pullRequest?: number;
  branch?: string;
  /** What the message stands on, and the run that wrote it. */
  shown: { digest: string; by: string };
}

/** One commit's tasks run one at a time, so its record has one writer. */
export const laneOf = ({ repo, commit }: Subject): string => `ci:${repo.toLowerCase()}@${commit}`;

export const recordOf = ({ ledger }: DutyParts, subject: Subject) => ledger.get<CiRecord>(laneOf(subject));

export const keepRecord = ({ ledger }: DutyParts, subject: Subject, record: CiRecord) =>
  ledger.set(laneOf(subject), record);

/** How many of the commit's tasks have yet to decide what to say, up to two. */
export const tasksDue = async ({ runs }: DutyParts, subject: Subject): Promise<number> =>
  (await runs.inStates(['due'], { lane: `event:${laneOf(subject)}`, limit: 2 })).length;

/** Whether the commit has a message, or may be about to. In this order, since a task keeps its record before it ends. */
export const isFollowed = async (parts: DutyParts, subject: Subject): Promise<boolean> =>
  (await tasksDue(parts, subject)) > 0 || (await recordOf(parts, subject)) !== undefined;
