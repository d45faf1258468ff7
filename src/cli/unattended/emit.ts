import { emission, report } from '../../unattended/reports.ts';
import { unattendedHere } from './open.ts';

const flag = (field: unknown) => `--${String(field).replace('dedupeKey', 'dedupe-key')}`;

export async function emit(options: object): Promise<number> {
  const given = emission.safeParse(options);
  if (!given.success)
    throw new Error(given.error.issues.map(({ path, message }) => `${flag(path[0])} ${message}.`).join('\n'));
  const parts = await unattendedHere();
  if (!(await report(parts, given.data))) console.log('A duplicate: the same event was taken within the last day.');
  else if (await parts.holds.paused()) console.log('Stored. Beavers is paused, and takes it up after: beavers resume');
  else if (await parts.isServedAnywhere()) console.log('Stored.');
  else console.log('Stored. Beavers is not serving from this home, and takes it up once it is.');
  return 0;
}
