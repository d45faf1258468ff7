import type { ScheduleDeed } from '../../../ports/schedule.ts';
import { line } from '../../conversation/message.ts';
import type { MemoryGate } from '../../memory/gate.ts';
import { attribution } from '../../memory/keeping.ts';
import { Refusal } from '../../memory/screen.ts';
import type { DeedHandlers } from '../../runs/offers.ts';
import type { DutyParts } from '../duty.ts';
import { nameOf, parseSchedule } from './file.ts';
import type { ScheduleFolder } from './folder.ts';
import { demandRightToCancel, demandRoom } from './rules.ts';
import { localTime } from './timing.ts';

/** A card can wait a week, so the rules are checked again at the moment of writing. */
export function scheduleDeeds(
  parts: DutyParts & { gate: MemoryGate },
  folder: ScheduleFolder,
): DeedHandlers<ScheduleDeed> {
  const { gate, approvers, clock } = parts;

  return {
    schedule: {
      async perform({ path, text }, run) {
        const schedule = await parseSchedule(text);
        await gate.write({
          ...(await attribution(parts, run, 'Confirmed')),
          paths: [path],
          subject: `Schedule ${nameOf(path)}`,
          async plan({ read }) {
            // It was written before a crash, and may have been edited since.
            if ((await read(path)) !== undefined) return new Map();
            const existing = [...(await folder.stock()).schedules.values()];
            if (existing.some(({ terms, prompt }) => terms === schedule.terms && prompt === schedule.prompt))
              throw new Refusal('The same schedule exists already.');
            demandRoom(existing, schedule);
            return new Map([[path, text]]);
          },
        });
        return line(`Scheduled. It first fires on ${localTime(schedule.next(clock.now()), schedule.timezone)}.`);
      },
    },

    unschedule: {
      async perform({ path }, run, { by }) {
        await gate.write({
          ...(await attribution(parts, run, 'Confirmed')),
          paths: [path],
          subject: `Cancel the schedule ${nameOf(path)}`,
          async plan() {
            const schedule = (await folder.stock()).schedules.get(path);
            if (schedule) demandRightToCancel(schedule, by, approvers);
            return new Map([[path, undefined]]);
          },
        });
        return line('Cancelled. It will not fire again.');
      },
    },
  };
}
