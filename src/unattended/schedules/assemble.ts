import type { ScheduleDeed, ScheduleTask } from '../../../ports/schedule.ts';
import type { Extension } from '../../conversation/extension.ts';
import type { MemoryGate } from '../../memory/gate.ts';
import type { DeedHandlers } from '../../runs/offers.ts';
import type { DutyParts, TaskHandlers } from '../duty.ts';
import { chore } from './chore.ts';
import { scheduleDeeds } from './deeds.ts';
import { firingTasks, inForce } from './firing.ts';
import { ScheduleFolder, type Stock } from './folder.ts';
import { type HeartbeatParts, heartbeat } from './heartbeat.ts';
import { Timetable } from './timetable.ts';
import { scheduling } from './tool.ts';
import { Watchdog } from './watchdog.ts';

export interface ScheduleParts extends DutyParts, HeartbeatParts {
  gate: MemoryGate;
}

export interface Schedules {
  tasks: TaskHandlers<ScheduleTask>;
  isOwed(task: ScheduleTask, runId: string): Promise<boolean>;
  deeds: DeedHandlers<ScheduleDeed>;
  extensions: Extension[];
  /** Called every second, and never while an earlier call is under way. */
  tick(): Promise<void>;
}

export function assembleSchedules(parts: ScheduleParts): Schedules {
  const folder = new ScheduleFolder(parts.gate.committed);
  const timetable = new Timetable(parts);
  const watchdog = new Watchdog(parts, timetable);
  let loaded: Stock | undefined;
  const beat = heartbeat(parts);
  const watch = chore(parts, 'The owner could not be told about a schedule yet', () =>
    watchdog.look((path) => loaded?.broken.get(path)),
  );

  async function tick(): Promise<void> {
    beat();
    const stock = await folder.stock();
    const isNew = stock !== loaded;
    if (isNew) {
      const changed = await timetable.load(stock);
      const gone = [loaded?.schedules, loaded?.broken].flatMap((files) => [...(files?.keys() ?? [])]);
      watchdog.watch([...changed, ...stock.broken.keys(), ...gone.filter((path) => !stock.schedules.has(path))]);
      loaded = stock;
    }
    const due = timetable.due();
    try {
      for (const [path, entry] of due) await timetable.fire(path, entry);
    } finally {
      watchdog.watch(due.map(([path]) => path));
      watch({ atOnce: isNew });
    }
  }

  return {
    tasks: firingTasks(parts, folder),
    isOwed: async (task, runId) => (await inForce(parts, folder, task, runId)) !== undefined,
    deeds: scheduleDeeds(parts, folder),
    extensions: [scheduling({ ...parts, folder })],
    tick,
  };
}
