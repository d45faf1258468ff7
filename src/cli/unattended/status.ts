import type { Task } from '../../../ports/task.ts';
import { composeNotes } from '../../compose/memory.ts';
import { openMemory } from '../../memory/open.ts';
import { oneLine } from '../../secrets/sanitise.ts';
import { counted, moment } from '../../text.ts';
import { scheduleStatus } from '../../unattended/schedules/status.ts';
import { unattendedHere } from './open.ts';

const DEAD_LISTED = 100;

function describe(task: Task): string {
  if (task.is === 'report') return `an event from ${task.report.source}`;
  if (task.is === 'reports')
    return `${counted(task.reports.length, 'event')} from ${[...new Set(task.reports.map(({ source }) => source))].join(', ')}`;
  if ('repo' in task) return `${task.is} for ${task.repo}${'number' in task ? `#${task.number}` : ''}`;
  return 'path' in task ? task.path : task.is;
}

async function gatherStatus() {
  const parts = await unattendedHere();
  const { runs, holds, queue, policy, config, clock } = parts;
  const { gate } = openMemory(await composeNotes(config, parts, 'terminal'), { ...parts, onNews: async () => {} });
  await gate.takeEdits();
  const pause = await holds.paused();
  const { quiet_hours: quiet, timezone = new Intl.DateTimeFormat().resolvedOptions().timeZone } = policy.unattended;
  const listed = (await runs.inStates(['dead'], { limit: DEAD_LISTED })).flatMap(({ id, state }) => {
    if (state.is !== 'dead') return [];
    const { task } = state.was;
    const reports = task.is === 'reports' ? task.reports : undefined;
    return { id, what: describe(task), at: new Date(state.at), problem: state.problem, reports };
  });
  return {
    serving: await parts.isServedAnywhere(),
    paused: pause ? { since: new Date(pause.since), until: pause.until ? new Date(pause.until) : null } : null,
    quietHours: quiet ? { hours: quiet.text, timezone, now: holds.isQuiet() } : null,
    waiting: (await runs.countIn('due')) + (await runs.countIn('delivering')),
    queued: await queue.depth(),
    deadLetters: { count: await runs.countIn('dead'), listed },
    schedules: await scheduleStatus({ notes: gate.committed, runs, now: clock.now() }),
  };
}

export async function status({ json }: { json?: boolean }): Promise<number> {
  const found = await gatherStatus();
  const { serving, paused, quietHours: quiet, waiting, queued, deadLetters, schedules } = found;
  const lines = [
    `Serving: ${serving ? 'yes' : 'no. Start it with: beavers serve'}`,
    `Paused: ${paused ? `yes, until ${paused.until ? moment(Number(paused.until)) : 'beavers resume'}` : 'no'}`,
    `Quiet hours: ${quiet ? `${quiet.hours} in ${quiet.timezone}${quiet.now ? ', which is now' : ''}` : 'none'}`,
    `Unattended work waiting: ${waiting}`,
    `Jobs of every kind in the queue: ${queued}`,
    `Schedules: ${schedules.length}`,
    ...schedules.map(({ path, summary }) => `  ${oneLine(`${path}: ${summary}`)}`),
    `Dead letters: ${deadLetters.count}${deadLetters.count > 0 ? '. Try them again with: beavers retry --all' : ''}`,
    ...deadLetters.listed.map(
      ({ id, what, at, problem }) =>
        `  ${id.slice(0, 8)} ${moment(Number(at))}, ${oneLine(`${what}: ${problem.split('\n')[0]}`)}`,
    ),
  ];
  console.log(json ? JSON.stringify(found) : lines.join('\n'));
  return 0;
}
