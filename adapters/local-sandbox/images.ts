import { spawn } from 'node:child_process';
import { hash, randomUUID } from 'node:crypto';
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { homeFiles } from '../sandboxing/furnishings.ts';
import { which } from '../sandboxing/host-programs.ts';
import { assertImageName } from '../sandboxing/names.ts';
import { realPath } from '../sandboxing/paths.ts';
import { layoutOf, removeFolder, sandboxFolders } from './folders.ts';
import type { Plan } from './protocol.ts';
import { HOST_SHELL } from './shell.ts';

const MAX_IMAGES = 8;
const MAX_UNUSED_MS = 7 * 24 * 60 * 60 * 1000;
const DISCARDED = 'discarded-';
const COMPILERS = ['python3', 'go', 'rustc', 'java', 'mvn', 'cc'];

/** Holds the id of the boot in which an image was made, until its files have reached the disk. */
const UNSYNCED = 'unsynced';

const imagesFolder = (home: string) => join(realPath(home), 'warm');
const bootId = () => readFileSync('/proc/sys/kernel/random/boot_id', 'utf8');

/** The name includes all of the host that an installation could depend on, so a changed host starts afresh. */
export function imageFolder(home: string, name: string, { view, registries }: Pick<Plan, 'view' | 'registries'>) {
  assertImageName(name);
  const programs = [...Object.values(view.programs), ...COMPILERS.flatMap((name) => which(name, view.path) ?? [])];
  const versions = [...programs, '/etc/os-release'].map((path) => {
    const stats = statSync(path, { throwIfNoEntry: false });
    return [realPath(path), stats?.size, stats?.mtimeMs];
  });
  const host = hash('sha256', JSON.stringify([versions, registries, homeFiles(registries, '')]));
  return join(imagesFolder(home), `${name}-${host.slice(0, 16)}`);
}

/** Says whether an image is there and whole, and notes that it was wanted. */
export async function useImage(image: string): Promise<boolean> {
  const madeIn = unlessMissing(() => readFileSync(join(image, UNSYNCED), 'utf8'));
  if (madeIn !== undefined && madeIn !== bootId()) await discard(image);
  unlessMissing(() => utimesSync(image, new Date(), new Date()));
  return existsSync(image);
}

/** One rename, so an image is whole or absent. False means that another sandbox was first. */
export function publishImage(draft: string, image: string): boolean {
  mkdirSync(dirname(image), { recursive: true, mode: 0o700 });
  writeFileSync(join(draft, UNSYNCED), bootId(), { mode: 0o600 });
  try {
    renameSync(draft, image);
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code === 'ENOTEMPTY' || code === 'EEXIST') return false;
    throw new Error(`Cannot keep an image. Beavers' home must be writable and on one file system. ${message}`);
  }
  const options = { cwd: '/', detached: true, env: HOST_SHELL.env, stdio: 'ignore' } as const;
  spawn('/bin/sh', ['-c', `sync -f "$0" && rm "$0/${UNSYNCED}"`, image], options).on('error', () => {});
  return true;
}

export async function pruneImages(home: string): Promise<void> {
  const folder = imagesFolder(home);
  const entries = (unlessMissing(() => readdirSync(folder)) ?? []).map((name) => join(folder, name));
  const leftovers = entries.filter((path) => basename(path).startsWith(DISCARDED));
  const unwanted = entries
    .filter((path) => !leftovers.includes(path))
    .map((path) => ({ path, usedAt: unlessMissing(() => statSync(path).mtimeMs) ?? 0 }))
    .sort((first, second) => second.usedAt - first.usedAt)
    .filter(({ usedAt }, rank) => rank >= MAX_IMAGES || Date.now() - usedAt > MAX_UNUSED_MS);
  for (const path of leftovers) await removeFolder(path);
  for (const { path } of unwanted) if (!isInUse(home, path)) await discard(path, () => isInUse(home, path));
}

function isInUse(home: string, image: string): boolean {
  return sandboxFolders(home).some((folder) => unlessMissing(() => readlinkSync(layoutOf(folder).image)) === image);
}

/** Renamed first, so that nothing starts from a half-deleted image. A sandbox that came just before that gets it back. */
async function discard(image: string, isWanted = () => false): Promise<void> {
  const discarded = join(dirname(image), DISCARDED + randomUUID());
  unlessMissing(() => renameSync(image, discarded));
  if (isWanted()) unlessMissing(() => renameSync(discarded, image));
  else await removeFolder(discarded);
}

/** Other processes share these folders, so anything in them may be gone at any moment. */
function unlessMissing<Result>(action: () => Result): Result | undefined {
  try {
    return action();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
    return undefined;
  }
}
