import type { Cron, CronPattern } from 'croner';
import { messageOf } from '../../text.ts';
import { momentOf, wallTime } from './wall-clock.ts';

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

const following =
  (times: Cron): NextFiring =>
  (after) =>
    (Number.isFinite(after) ? times.nextRun(new Date(after))?.getTime() : undefined) ?? Number.POSITIVE_INFINITY;

/**
 * A time that the clocks skip fires as they jump, and one that they repeat fires the first time. Given a zone, croner
 * drops the one and doubles the other for a line such as "0,30 2 * * *", so it is asked only about the wall clock.
 */
const byWallClock =
  (nextOnWall: NextFiring, zone: string): NextFiring =>
  (after) => {
    if (!Number.isFinite(after)) return after;
    for (let wall = nextOnWall(wallTime(after, zone)); Number.isFinite(wall); wall = nextOnWall(wall)) {
      const at = momentOf(wall, zone);
      if (at > after) return at;
    }
    return Number.POSITIVE_INFINITY;
  };

/** Throws the fix. */
export async function timingOf(cron: string, timezone: string): Promise<NextFiring> {
  const isShaped = NICKNAME.test(cron) || /^[\w*,/?#+-]+( [\w*,/?#+-]+){4}$/.test(cron);
  if (!isShaped) throw new Error(`The cron line is not valid. ${FIELDS}`);
  const croner = await import('croner');
  let pattern: CronPattern;
  try {
    pattern = new croner.CronPattern(cron);
  } catch (error) {
    const reason = messageOf(error).replace(/^CronPattern: |\.$/g, '');
    throw new Error(`The cron line is not valid (${reason}). ${FIELDS}`);
  }
  if (isTooOften(pattern))
    throw new Error(`The cron line fires too often. Keep firings at least ${MINUTES_APART} minutes apart.`);
  const nextOnWall = following(new croner.Cron(cron, { utcOffset: 0 }));
  if (!Number.isFinite(nextOnWall(Date.UTC(2001, 0))))
    throw new Error('The cron line names a day that never comes. Correct its day or month.');
  // A line for every hour asks for a pace, and a repeated hour is an hour like any other.
  return pattern.hour.every(Boolean)
    ? following(new croner.Cron(cron, { timezone }))
    : byWallClock(nextOnWall, timezone);
}

export const localTime = (at: number, timeZone: string): string =>
  new Date(at).toLocaleString('en-GB', {
    ...{ timeZone, weekday: 'short', day: 'numeric', month: 'short', year: 'numeric' },
    ...{ hour: '2-digit', minute: '2-digit' },
  });
