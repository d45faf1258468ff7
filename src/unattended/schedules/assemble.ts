import type { ScheduleDeed, ScheduleTask } from '../../../ports/schedule.ts';
import type { Extension } from '../../conversation/extension.ts';
import type { MemoryGate } from '../../memory/gate.ts';
import type { DeedHandlers } from '../../runs/offers.ts';
import type { DutyParts, TaskHandlers } from '../duty.ts';

export interface ScheduleParts extends DutyParts {
  gate: MemoryGate;
  /** A GET that rejects unless it is answered with success. */
  ping(url: string): Promise<void>;
}

export interface Schedules {
  tasks: TaskHandlers<ScheduleTask>;
  deeds: DeedHandlers<ScheduleDeed>;
  extensions: Extension[];
  /** Called every second, and never while an earlier call is under way. */
  tick(): Promise<void>;
}

export function assembleSchedules(_parts: ScheduleParts): Schedules {
  return { tasks: {} as never, deeds: {} as never, extensions: [], tick: async () => {} };
}
