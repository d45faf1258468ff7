import { DAY_MS, MINUTE_MS } from '../../durations.ts';

const formats = new Map<string, Intl.DateTimeFormat>();

/** What the clocks of a zone show at a moment, to the minute, as if that were a time in UTC. */
export function wallTime(at: number, timeZone: string): number {
  const format = formats.get(timeZone) ?? new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' });
  formats.set(timeZone, format);
  const [, sign, hours = 0, minutes = 0] = /GMT([+−-])(\d\d):(\d\d)/.exec(format.format(at)) ?? [];
  const offset = (Number(hours) * 60 + Number(minutes)) * (sign === '+' ? 1 : -1);
  return (Math.floor(at / MINUTE_MS) + offset) * MINUTE_MS;
}

/** The first moment at which the clocks show this time, or jump past it. */
export function momentOf(wall: number, timeZone: string): number {
  const byOffsetAt = (near: number) => wall - (wallTime(near, timeZone) - near);
  let at = Math.min(byOffsetAt(wall - DAY_MS), byOffsetAt(wall + DAY_MS));
  while (wallTime(at, timeZone) < wall) at += MINUTE_MS;
  return at;
}
