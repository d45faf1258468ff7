import { counted, moment } from '../../text.ts';
import { unattendedHere } from './open.ts';

const YEAR_MINUTES = 525_600;

export async function pause({ forMinutes }: { forMinutes?: string }): Promise<number> {
  const minutes = forMinutes === undefined ? undefined : Number(forMinutes);
  if (minutes !== undefined && !(minutes > 0 && minutes <= YEAR_MINUTES))
    throw new Error(`--for-minutes is "${forMinutes}". Give a number above 0, up to ${YEAR_MINUTES}.`);
  const { until } = await (await unattendedHere()).holds.pause(minutes && minutes * 60_000);
  console.log(
    `Unattended work is held, and mentions still work. ${until ? `It resumes at ${moment(until)}.` : 'To go on: beavers resume'}`,
  );
  return 0;
}

export async function resume(): Promise<number> {
  const { holds, queue, runs } = await unattendedHere();
  const was = await holds.paused();
  const waiting = await runs.countIn('due');
  await holds.resume();
  await queue.hasten('unattended');
  console.log(was ? `Resumed, with ${counted(waiting, 'event')} waiting.` : 'Beavers was not paused.');
  return 0;
}
