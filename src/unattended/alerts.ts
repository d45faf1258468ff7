import type { Task } from '../../ports/task.ts';
import type { Trigger } from '../../ports/trigger.ts';
import { prompt } from '../agent/prompts.ts';
import { sanitise } from '../secrets/sanitise.ts';
import { clip } from '../text.ts';
import type { DutyParts, TaskHandlers } from './duty.ts';
import { say } from './wake.ts';

const ALERT_CHARACTERS = 6000;
const VARYING = [
  /\(?https?:\/\/\S+/g,
  /\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b/g,
  /\b(?=[a-f]*\d)[0-9a-f]{7,}\b/g,
  /\d{4}-\d\d-\d\d([t ]\d\d:[\d:.]+z?)?/g,
  /\b(mon|tue|wed|thu|fri|sat|sun|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?(?=,? \d)|\b[ap]m\b/g,
  // A measurement changes from one firing to the next. A number in a name, such as db-2, and a status code do not.
  /(?<![\w.-]|(?:http|status|code|error|exit|port|shard|node)\W{0,3})\d[\d.,:]*/g,
];

/** What stays the same when one alert fires again. */
const fingerprint = (alert: string): string =>
  VARYING.reduce((text, varying) => text.replace(varying, '#'), alert.toLowerCase()).replace(/[\s#]+/g, ' ');

/** A program's message in an alert channel gets one investigation, in its thread. */
export async function hearAlert(
  { starter, policy, redactor }: DutyParts,
  { destination, text }: Trigger,
): Promise<void> {
  if (!policy.unattended.alert_channels.includes(destination.channel)) return;
  const alert = clip(await redactor.redactCertain(sanitise(text.slice(0, 10 * ALERT_CHARACTERS))), ALERT_CHARACTERS);
  if (!alert.trim()) return;
  await starter.startUnlessRecent(`${destination.channel} ${fingerprint(alert)}`, {
    task: { is: 'alert' },
    destination,
    text: alert,
  });
}

export const alertTasks: TaskHandlers<Extract<Task, { is: 'alert' }>> = {
  alert(_, context) {
    const { text, sentAt } = context.run.trigger;
    return say(
      context,
      undefined,
      prompt('alert', { alert: JSON.stringify(text), at: new Date(sentAt).toISOString() }),
    );
  },
};
