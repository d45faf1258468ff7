import { readFileSync, statSync } from 'node:fs';
import { normalised } from '../memory/markdown.ts';

const LARGEST_KB = 256;

export const isHidden = (path: string): boolean => path.split('/').some((part) => part.startsWith('.'));

function encodingOf(bytes: Buffer): string {
  const mark = bytes.toString('hex', 0, 2);
  if (mark === 'fffe') return 'utf-16le';
  return mark === 'feff' ? 'utf-16be' : 'utf-8';
}

function decoded(bytes: Buffer): string | undefined {
  try {
    return new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes);
  } catch {
    return undefined;
  }
}

/** A file that a person wrote, however it was saved. An error's message gives the fix, and not the file's name. */
export function readTextFile(file: string): string {
  const stats = statSync(file);
  // Reading a pipe would never end.
  if (!stats.isFile()) throw new Error('It is not a file.');
  if (stats.size > LARGEST_KB * 1024) throw new Error(`It is larger than ${LARGEST_KB} KB. Split it.`);
  const text = decoded(readFileSync(file));
  if (text === undefined || text.includes('\0')) throw new Error('It is not UTF-8 text. Save it as UTF-8.');
  return normalised(text);
}
