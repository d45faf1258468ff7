import { rm, statfs } from 'node:fs/promises';
import { join } from 'node:path';
import { type Finding, failed, ok, warning } from './finding.ts';
import { writePrivately } from './home-files.ts';

const GB = 1024 ** 3;
const LEAST = GB / 10;
const COMFORTABLE = 2 * GB;

export async function checkDisk(home: string): Promise<Finding> {
  const trial = join(home, `write-check-${process.pid}`);
  writePrivately(trial, 'written');
  await rm(trial);
  const { bavail, bsize } = await statfs(home);
  const free = bavail * bsize;
  const state = `${home} can be written, and has ${(free / GB).toFixed(1)} GB free.`;
  if (free >= COMFORTABLE) return ok('Disk', state);
  const fix = 'Mirrors and sandboxes need more. Free some space, or move BEAVERS_HOME to a larger disk.';
  return (free < LEAST ? failed : warning)('Disk', `${state} ${fix}`);
}
