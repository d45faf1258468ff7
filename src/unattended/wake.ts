import type { Task } from '../../ports/task.ts';
import { prompt } from '../agent/prompts.ts';
import { oneLine } from '../secrets/sanitise.ts';
import { counted } from '../text.ts';
import type { DutyParts, TaskContext, TaskHandlers } from './duty.ts';
import { OWNER } from './starting.ts';

const SOURCES_NAMED = 3;

/** Code writes the title, so that nobody takes the message for an answer to a request. */
export async function say({ inquire }: TaskContext, title: string | undefined, request: string) {
  const finding = await inquire({ request });
  return finding && { messages: [{ message: { title, blocks: finding.blocks, footer: finding.footer } }] };
}

export const wakeTasks: TaskHandlers<Extract<Task, { is: 'reports' | 'check-in' }>> = {
  reports({ reports }, context) {
    const sources = [...new Set(reports.map(({ source }) => source))];
    const from = sources.length > SOURCES_NAMED ? counted(sources.length, 'source') : sources.join(', ');
    const title = `${counted(reports.length, reports.some(({ urgent }) => urgent) ? 'urgent event' : 'event')} from ${oneLine(from)}`;
    const events = reports.map(({ at, ...rest }) => JSON.stringify({ at: new Date(at), ...rest }));
    return say(context, title.slice(0, 140), prompt('events', { events }));
  },

  'check-in': (_, context) => say(context, 'Check-in', prompt('check-in')),
};

/** Starts a check-in when one is due, and none is waiting. */
export async function checkIn({ starter, runs, policy, clock }: DutyParts): Promise<void> {
  const minutes = policy.unattended.check_in_minutes;
  if (!minutes) return;
  const [last] = await runs.latest('check-in:', 1);
  if (last && (last.state.is === 'due' || clock.now() - last.createdAt < minutes * 60_000)) return;
  await starter.start({
    task: { is: 'check-in' },
    key: `check-in:${new Date(clock.now()).toISOString()}`,
    destination: OWNER,
  });
}
