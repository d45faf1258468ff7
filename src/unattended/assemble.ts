import type { Trigger } from '../../ports/trigger.ts';
import { repeat, tolerated } from '../repeating.ts';
import { alertTasks, hearAlert } from './alerts.ts';
import { assembleGitHubJobs, type GitHubJobParts } from './github/assemble.ts';
import { recordOf } from './github/ci/record.ts';
import { Holds } from './holds.ts';
import { report } from './reports.ts';
import { assembleSchedules, type ScheduleParts } from './schedules/assemble.ts';
import { Starter } from './starting.ts';
import { type TaskStepParts, taskSteps } from './steps.ts';
import { checkIn, wakeTasks } from './wake.ts';

export type UnattendedParts = Omit<GitHubJobParts & ScheduleParts, 'starter' | 'holds'>;

const TICK_MS = 1000;

/** Joins everything that Beavers does unasked. */
export function assembleUnattended(ports: UnattendedParts) {
  const holds = new Holds(ports, ports.policy.unattended);
  const parts = { ...ports, holds, starter: new Starter(ports) };
  const github = assembleGitHubJobs(parts);
  const schedules = assembleSchedules(parts);
  const tasks = { ...wakeTasks, ...alertTasks, ...github.tasks, ...schedules.tasks };
  const isOwed: TaskStepParts['isOwed'] = async (task, { id }) => {
    if (task.is === 'schedule') return schedules.isOwed(task, id);
    return task.is !== 'ci' || (await recordOf(parts, task))?.shown.by === id;
  };
  let stops: (() => void)[] = [];

  return {
    holds,
    steps: (front: TaskStepParts['front']) => taskSteps({ ...parts, front, tasks, isOwed }),
    deeds: { ...github.deeds, ...schedules.deeds },
    buttons: github.buttons,
    extensions: [...schedules.extensions, ...github.extensions],
    hearForge: github.hear,
    hearAlert: (trigger: Trigger) => hearAlert(parts, trigger),
    report: (given: Parameters<typeof report>[1]) => report(parts, given),

    start(): void {
      stops = [github.tick, schedules.tick, () => checkIn(parts)].map((work) =>
        repeat(
          TICK_MS,
          tolerated(
            ports.log,
            'Unattended work could not be started',
            async () => (await ports.replicas.leads()) && work(),
          ),
        ),
      );
    },

    stop(): void {
      for (const stop of stops) stop();
    },
  };
}
