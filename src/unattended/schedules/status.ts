import type { CommittedNotes } from '../../../ports/committed-notes.ts';
import type { RunStore } from '../../../ports/run.ts';

/** One schedule, for `beavers status`: `summary` is its line there, and the whole of it goes into the JSON. */
export interface ScheduleStatus {
  path: string;
  summary: string;
}

export async function scheduleStatus(_parts: {
  notes: CommittedNotes;
  runs: RunStore;
  now: number;
}): Promise<ScheduleStatus[]> {
  return [];
}
