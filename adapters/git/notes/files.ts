import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import { constants, type Dirent, lstatSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import type { Selection, Unreadable } from '../../../ports/note-store.ts';

export const NOTE_BYTES = 1024 * 1024;
const MOST_FILES = 100_000;
const PATH_BYTES = { whole: 800, part: 255 };
const FILES_BETWEEN_PAUSES = 500;

export const LINK = 'It is a link, which could lead anywhere. Replace it with the file itself.';
export const EVERYTHING: Selection = { folder: () => true, file: () => true };

export const isMarkdown = (path: string): boolean => /\.(md|markdown)$/i.test(path);
/** Editors and Obsidian keep their own files under names that start with a dot. */
export const isNote = (path: string): boolean => isMarkdown(path) && !/(^|\/)\./.test(path);

/** The id that git gives this content, in the same format as `like`. */
export const blobId = (bytes: Buffer, like: string): string =>
  createHash(like.length === 40 ? 'sha1' : 'sha256')
    .update(`blob ${bytes.length}\0`)
    .update(bytes)
    .digest('hex');

export const statOf = (file: string) => lstatSync(file, { throwIfNoEntry: false });

const unreadable = (path: string, error: unknown): Unreadable => ({
  path,
  problem: `It cannot be read (${(error as NodeJS.ErrnoException).code}). Check its name and its permissions.`,
});

export function readBytes(root: string, path: string): Buffer | Unreadable {
  try {
    const stats = lstatSync(join(root, path));
    if (!stats.isFile()) return { path, problem: stats.isSymbolicLink() ? LINK : 'It is not a plain file. Remove it.' };
    if (stats.size > NOTE_BYTES) return { path, problem: 'It is larger than 1 MB. Split it.' };
    const bytes = readFileSync(join(root, path), { flag: (constants.O_RDONLY | constants.O_NOFOLLOW) as never });
    return isUtf8(bytes) ? bytes : { path, problem: 'It is not UTF-8 text. Save it as UTF-8.' };
  } catch (error) {
    return unreadable(path, error);
  }
}

/** The BOM stays, so that the text is committed byte for byte. */
export function readText(root: string, path: string): { path: string; text: string } | Unreadable {
  const bytes = readBytes(root, path);
  return 'problem' in bytes ? bytes : { path, text: bytes.toString() };
}

export function obstacleAt(root: string, path: string): string | undefined {
  const parts = path.split('/');
  if (!isNote(path) || parts.includes('') || /[\p{Cc}\\]/u.test(path))
    return 'It is not a Markdown file inside memory. Use a plain path such as notes/deploys.md.';
  if (Buffer.byteLength(path) > PATH_BYTES.whole || parts.some((part) => Buffer.byteLength(part) > PATH_BYTES.part))
    return 'Its name is too long. Shorten it.';
  for (let depth = 1; depth <= parts.length; depth++) {
    const stats = statOf(join(root, ...parts.slice(0, depth)));
    if (!stats) break;
    if (stats.isSymbolicLink()) return LINK;
    if (stats.isDirectory() === (depth === parts.length)) return 'Something else is in its place. Choose another name.';
  }
  return undefined;
}

/** Visits each file and link that is not hidden, and follows no link. Returns the folders that it could not read. */
export async function walk(
  root: string,
  enters: Selection['folder'],
  visit: (path: string, entry: Dirent) => void,
): Promise<Unreadable[]> {
  const closed: Unreadable[] = [];
  const list = (folder: string) => {
    try {
      return readdirSync(join(root, folder), { withFileTypes: true }).filter(({ name }) => !name.startsWith('.'));
    } catch (error) {
      if (folder === '') throw error;
      closed.push(unreadable(folder.slice(0, -1), error));
      return [];
    }
  };
  const folders = [''];
  let seen = 0;
  for (const folder of folders) {
    for (const entry of list(folder)) {
      if (++seen > MOST_FILES) throw new Error(`${root} holds more than ${MOST_FILES} files. Use a smaller folder.`);
      // Calls that wait are several times slower than those that block, so the loop makes way instead.
      if (seen % FILES_BETWEEN_PAUSES === 0) await setImmediate();
      const path = folder + entry.name;
      if (!entry.isDirectory()) visit(path, entry);
      else if (enters(path)) folders.push(`${path}/`);
    }
  }
  return closed;
}
