import type { Offer } from '../../../ports/offer.ts';
import { code, codeBlock, facts, line, person } from '../../conversation/message.ts';
import { nameOf, renderSchedule, type Schedule } from './file.ts';
import { localTime } from './timing.ts';

function nextThree({ next, timezone }: Schedule, now: number): string {
  const first = next(now);
  return [first, next(first), next(next(first))].map((time) => `\n• ${localTime(time, timezone)}`).join('');
}

export const creationOffer = (path: string, schedule: Schedule, now: number): Offer => ({
  deed: { is: 'schedule', path, text: renderSchedule(schedule) },
  card: {
    title: 'Schedule this?',
    blocks: [
      codeBlock(schedule.prompt),
      facts([
        ['Name', code(nameOf(path))],
        ['Cron', code(schedule.cron)],
        ['Time zone', schedule.timezone],
        ['Next', nextThree(schedule, now)],
      ]),
      line('Each firing only reads, with your access, and posts in this conversation. My owner can see the schedule.'),
    ],
  },
  accept: 'Schedule',
});

export const cancellationOffer = (path: string, { prompt, cron, timezone, author }: Schedule): Offer => ({
  deed: { is: 'unschedule', path },
  card: {
    title: 'Cancel this schedule?',
    blocks: [
      codeBlock(prompt),
      facts([
        ['Name', code(nameOf(path))],
        ['Cron', code(cron)],
        ['Time zone', timezone],
        ['Author', person(author)],
      ]),
    ],
  },
  accept: 'Cancel schedule',
});
