import type { CronPattern } from 'croner';
import { messageOf } from '../../text.ts';

/** The first firing after a time, in epoch milliseconds. Infinite when there is none. */
export type NextFiring = (after: number) => number;

const MINUTES_APART = 5;
const FIELDS = 'Write five fields (minute, hour, day, month, weekday), such as "0 9 * * 1-5" for weekdays at 9:00.';
const NICKNAME = /^@(hourly|daily|weekly|monthly|yearly)$/;

/** Whether two firings can come too close: within an hour, or either side of its end. */
function isTooOften({ minute, hour }: CronPattern): boolean {
  const ofDay = (_: unknown, at: number) => (hour[Math.floor(at / 60) % 24] && minute[at % 60] ? [at] : []);
  const times = Array.from({ length: 25 * 60 }).flatMap(ofDay);
  return times.some((time, index) => (times[index + 1] ?? Number.POSITIVE_INFINITY) - time < MINUTES_APART);
}

/** Throws the fix. A time that the clocks skip fires as they jump, and one that they repeat fires the first time. */
export async function timingOf(cron: string, timezone: string): Promise<NextFiring> {
  const isShaped = NICKNAME.test(cron) || /^[\w*,/?#+-]+( [\w*,/?#+-]+){4}$/.test(cron);
  if (!isShaped) throw new Error(`The cron line is not valid. ${FIELDS}`);
  const { Cron, CronPattern } = await import('croner');
  let times: InstanceType<typeof Cron>;
  try {
    times = new Cron(cron, { timezone });
  } catch (error) {
    const reason = messageOf(error).replace(/^CronPattern: |\.$/g, '');
    throw new Error(`The cron line is not valid (${reason}). ${FIELDS}`);
  }
  const next: NextFiring = (after) =>
    (Number.isFinite(after) ? times.nextRun(new Date(after))?.getTime() : undefined) ?? Number.POSITIVE_INFINITY;
  if (!Number.isFinite(next(Date.UTC(2001, 0))))
    throw new Error('The cron line names a day that never comes. Correct its day or month.');
  if (isTooOften(new CronPattern(cron)))
    throw new Error(`The cron line fires too often. Keep firings at least ${MINUTES_APART} minutes apart.`);
  return next;
}

export const localTime = (at: number, timeZone: string): string =>
  new Date(at).toLocaleString('en-GB', {
    ...{ timeZone, weekday: 'short', day: 'numeric', month: 'short', year: 'numeric' },
    ...{ hour: '2-digit', minute: '2-digit' },
  });
