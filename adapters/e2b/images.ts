import { existsSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { assertImageName } from '../sandboxing/names.ts';
import { type Installation, shortDigest } from './installation.ts';
import { hasStatus, type Service } from './service.ts';

const MOST_IMAGES = 8;
const UNUSED_MS = 7 * 24 * 3_600_000;

const prefixOf = ({ id }: Installation) => `beavers-${id}-`;

/** An image is a snapshot. E2B does not say when one was last used, so an empty file in the home has that time. */
export function snapshotOf(installation: Installation, image: string, madeWith: unknown) {
  assertImageName(image);
  const name = prefixOf(installation) + shortDigest([image, madeWith]);
  const record = join(installation.images, name);
  return {
    name,
    isKnown: () => existsSync(record),
    markUsed: () => writeFileSync(record, ''),
    forget: () => rmSync(record, { force: true }),
  };
}

export async function pruneSnapshots({ api, allPages, patiently }: Service, installation: Installation): Promise<void> {
  const recordOf = (name: string) => join(installation.images, name);
  const lastUse = (name: string) => statSync(recordOf(name), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const isRecent = (name: string) => lastUse(name) > Date.now() - UNUSED_MS;

  const ours = (await allPages(api.listSnapshots()))
    .flatMap(({ names }) => names.map((name) => name.replace(/^[^/]*\/|:[^:]*$/g, '')))
    .filter((name) => name.startsWith(prefixOf(installation)))
    .sort((one, other) => lastUse(other) - lastUse(one));
  for (const name of ours.filter((name, rank) => rank >= MOST_IMAGES || !isRecent(name))) {
    try {
      await patiently(() => api.deleteSnapshot(name));
      rmSync(recordOf(name), { force: true });
    } catch (error) {
      // E2B refuses while a sandbox that started from the snapshot is running.
      if (!hasStatus(error, 400)) throw error;
    }
  }
  for (const name of readdirSync(installation.images)) if (!isRecent(name)) rmSync(recordOf(name), { force: true });
}
