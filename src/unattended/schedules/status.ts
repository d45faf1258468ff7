import type { CommittedNotes } from '../../../ports/committed-notes.ts';
import type { Run, RunStore } from '../../../ports/run.ts';
import { moment } from '../../text.ts';
import { ScheduleFolder } from './folder.ts';
import { keyOf } from './journal.ts';

/** One schedule, for `beavers status`: `summary` is its line there, and the whole of it goes into the JSON. */
export interface ScheduleStatus {
  path: string;
  summary: string;
  /** Why the file was not loaded. */
  broken?: string;
  next?: Date;
  last?: { at: Date; state: Run['state']['is']; problem?: string };
}

function describe({ state, createdAt }: Run): string {
  const at = moment(createdAt);
  if (state.is === 'dead') return `failed ${at}: ${state.problem.split('\n')[0]}`;
  return state.is === 'done' ? `last ${at}` : `waiting or at work since ${at}`;
}

export async function scheduleStatus(parts: {
  notes: CommittedNotes;
  runs: RunStore;
  now: number;
}): Promise<ScheduleStatus[]> {
  const { schedules, broken } = await new ScheduleFolder(parts.notes).stock();
  const working = [...schedules].map(async ([path, { cron, timezone, destination, author, next }]) => {
    const [run] = await parts.runs.latest(keyOf(path), 1);
    const time = next(parts.now);
    const problem = run?.state.is === 'dead' ? run.state.problem : undefined;
    return {
      ...{ path, cron, timezone, destination, author, next: new Date(time) },
      last: run && { at: new Date(run.createdAt), state: run.state.is, problem },
      summary: `"${cron}" in ${timezone}, to ${destination}, next ${moment(time)}, ${run ? describe(run) : 'not fired yet'}`,
    };
  });
  return [
    ...[...broken].map(([path, problem]) => ({ path, broken: problem, summary: `not loaded. ${problem}` })),
    ...(await Promise.all(working)),
  ];
}
