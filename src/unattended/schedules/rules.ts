import { Refusal } from '../../memory/screen.ts';
import type { Schedule, ScheduleFields } from './file.ts';

const MOST = { author: 20, destination: 20, all: 1000 };

/** For what is made in Slack. Whoever edits the files answers for their number. */
export function demandRoom(existing: Schedule[], { author, destination }: ScheduleFields): void {
  const limits = [
    [MOST.destination, 'This conversation has', existing.filter((each) => each.destination === destination)],
    [MOST.author, 'Its author has', existing.filter((each) => each.author === author)],
    [MOST.all, 'The workspace has', existing],
  ] as const;
  for (const [most, holder, { length }] of limits)
    if (length >= most) throw new Refusal(`${holder} ${length} schedules, and the limit is ${most}. Cancel one first.`);
}

export function demandRightToCancel({ author }: Schedule, actor: string, approvers: readonly string[]): void {
  if (actor !== author && !approvers.includes(actor))
    throw new Refusal('Only its author, the owner or an approver can cancel a schedule.');
}
