import type { Run } from '../../../ports/run.ts';
import type { ScheduleTask } from '../../../ports/schedule.ts';
import type { Outcome } from '../../../ports/task.ts';
import { prompt } from '../../agent/prompts.ts';
import { refusal } from '../../runs/access.ts';
import { oneLine } from '../../secrets/sanitise.ts';
import { messageOf } from '../../text.ts';
import { type DutyParts, permanent, type TaskContext, type TaskHandlers } from '../duty.ts';
import { nameOf, type Schedule } from './file.ts';
import type { ScheduleFolder } from './folder.ts';
import { keyOf, noteAttempt } from './journal.ts';
import { localTime } from './timing.ts';

const shortened = (text: string, most: number) =>
  text.length <= most ? text : `${text.slice(0, most).toWellFormed().replace(/ \S*$/, '')}…`;

/** A firing may do only what its author could ask for there now. */
async function demandAccess(parts: DutyParts, run: Run): Promise<void> {
  const { actor, destination } = run.trigger;
  const presence = await parts.chat.presence(actor, destination.channel);
  const fix = 'Cancel the schedule, or give its file another author.';
  if (presence === 'deactivated') throw permanent(`The account of its author, ${actor}, is deactivated. ${fix}`);
  if (presence === 'absent') throw permanent(`Its author, ${actor}, is not in ${destination.channel}. ${fix}`);
  const refused = await refusal(parts, run);
  if (refused) throw permanent(`Its author, ${actor}, may not ask me there: ${refused}`);
}

/** The schedule, unless it was cancelled or changed since, or has fired again. */
export async function inForce(
  { runs }: DutyParts,
  folder: ScheduleFolder,
  { path, terms }: ScheduleTask,
  runId: string,
): Promise<Schedule | undefined> {
  const schedule = (await folder.stock()).schedules.get(path);
  const [newest] = await runs.latest(keyOf(path), 1);
  return schedule?.terms === terms && newest?.id === runId ? schedule : undefined;
}

export function firingTasks(parts: DutyParts, folder: ScheduleFolder): TaskHandlers<ScheduleTask> {
  const { redactor, clock } = parts;

  async function answer(path: string, schedule: Schedule, { run, inquire }: TaskContext): Promise<Outcome | undefined> {
    await demandAccess(parts, run);
    const { cron, timezone, prompt: request } = schedule;
    const finding = await inquire({
      request: prompt('schedule', { request, cron, timezone, localTime: localTime(clock.now(), timezone) }),
    });
    if (!finding) return undefined;
    const title = `Scheduled: ${shortened(await redactor.redact(oneLine(request)), 60)}`;
    const footer = `${shortened(nameOf(path), 50)} · ${finding.footer}`;
    return { messages: [{ message: { title, blocks: finding.blocks, footer } }] };
  }

  return {
    async schedule(task, context) {
      const { path } = task;
      const { id } = context.run;
      const schedule = await inForce(parts, folder, task, id);
      if (!schedule) return undefined;

      const outcome = await answer(path, schedule, context).catch(async (error) => {
        const problem = await redactor.redact(messageOf(error).slice(0, 2000));
        await noteAttempt(parts, path, { run: id, at: clock.now(), problem });
        throw error;
      });
      await noteAttempt(parts, path, { run: id, at: clock.now() });
      return outcome;
    },
  };
}
