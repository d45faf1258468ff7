import { hash, randomUUID } from 'node:crypto';
import { mkdir, readFile, realpath, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Locks } from '../../ports/locks.ts';

export interface Installation {
  /** Tells this home's sandboxes and snapshots from others on the same key. */
  id: string;
  /** Folders of small records, in the home. */
  leases: string;
  images: string;
}

export const shortDigest = (value: unknown) => hash('sha256', JSON.stringify(value)).slice(0, 20);

export async function openInstallation(home: string, locks: Locks): Promise<Installation> {
  const folder = join(home, 'e2b');
  const [file, leases, images] = [join(folder, 'installation'), join(folder, 'leases'), join(folder, 'images')];
  for (const records of [leases, images]) await mkdir(records, { recursive: true });
  const random = await locks.hold('e2b-installation', async () => {
    await writeFile(file, '', { flag: 'a' });
    if (!(await readFile(file, 'utf8'))) await writeFile(file, randomUUID());
    return readFile(file, 'utf8');
  });
  // A copy of the home has locks of its own, so it would take this one's sandboxes for abandoned.
  return { id: shortDigest([random, await realpath(home)]), leases, images };
}
