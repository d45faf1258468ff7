import type { Trigger } from '../../ports/trigger.ts';
import { alertTasks, hearAlert } from './alerts.ts';
import type { DutyParts } from './duty.ts';
import { assembleGitHubJobs, type GitHubJobParts } from './github/assemble.ts';
import { Holds } from './holds.ts';
import { report } from './reports.ts';
import { assembleSchedules, type ScheduleParts } from './schedules/assemble.ts';
import { Starter } from './starting.ts';
import { type TaskStepParts, taskSteps } from './steps.ts';
import { checkIn, wakeTasks } from './wake.ts';

export type UnattendedParts = Omit<GitHubJobParts & ScheduleParts, 'starter' | 'holds'>;

const TICK_MS = 1000;

/** Calls `work` again and again, never twice at once. A lasting failure is logged once. Returns what stops it. */
function repeat(work: () => Promise<void>, log: DutyParts['log']): () => void {
  let failed: string | undefined;
  let timer: NodeJS.Timeout | undefined = setTimeout(async () => {
    failed = await work().then(
      () => undefined,
      (error) => {
        if (String(error) !== failed) log.warn('Unattended work could not be started', error);
        return String(error);
      },
    );
    timer?.refresh();
  }, TICK_MS);
  return () => {
    clearTimeout(timer);
    timer = undefined;
  };
}

/** Joins everything that Beavers does unasked. */
export function assembleUnattended(ports: UnattendedParts) {
  const holds = new Holds(ports, ports.policy.unattended);
  const parts = { ...ports, holds, starter: new Starter(ports) };
  const github = assembleGitHubJobs(parts);
  const schedules = assembleSchedules(parts);
  const tasks = { ...wakeTasks, ...alertTasks, ...github.tasks, ...schedules.tasks };
  let stops: (() => void)[] = [];

  return {
    holds,
    steps: (front: TaskStepParts['front']) => taskSteps({ ...parts, front, tasks }),
    deeds: { ...github.deeds, ...schedules.deeds },
    buttons: github.buttons,
    extensions: [...schedules.extensions, ...github.extensions],
    hearForge: github.hear,
    hearAlert: (trigger: Trigger) => hearAlert(parts, trigger),
    report: (given: Parameters<typeof report>[1]) => report(parts, given),

    start(): void {
      stops = [github.tick, schedules.tick, () => checkIn(parts)].map((work) =>
        repeat(async () => ((await ports.replicas.leads()) ? work() : undefined), ports.log),
      );
    },

    stop(): void {
      for (const stop of stops) stop();
    },
  };
}
