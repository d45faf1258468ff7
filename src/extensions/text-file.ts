import { isUtf8 } from 'node:buffer';
import { readFileSync, statSync } from 'node:fs';
import { normalised } from '../memory/markdown.ts';

const LARGEST_KB = 256;

export const isHidden = (path: string): boolean => path.split('/').some((part) => part.startsWith('.'));

/** A file that a person wrote. An error's message gives the fix, and not the file's name. */
export function readTextFile(file: string): string {
  const stats = statSync(file);
  // Reading a pipe would never end.
  if (!stats.isFile()) throw new Error('It is not a file.');
  if (stats.size > LARGEST_KB * 1024) throw new Error(`It is larger than ${LARGEST_KB} KB. Split it.`);
  const bytes = readFileSync(file);
  if (!isUtf8(bytes) || bytes.includes(0)) throw new Error('It is not UTF-8 text. Save it as UTF-8.');
  return normalised(bytes.toString());
}
