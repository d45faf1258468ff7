import { existsSync, globSync, readdirSync, realpathSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import { isHidden, readTextFile } from './text-file.ts';

/** Where a path really leads, if that is in the folder and not hidden. `..` counts as hidden. */
function within(folder: string, path: string): string | undefined {
  const file = resolve(folder, path);
  if (isHidden(relative(folder, file)) || !existsSync(file)) return undefined;
  const real = realpathSync(file);
  return isHidden(relative(realpathSync(folder), real)) ? undefined : real;
}

export function readInSkill(folder: string, path: string): string {
  const file = within(folder, path);
  if (!file) throw new Error("It is not in the skill's folder. Hidden files, and links that lead out, are not read.");
  return readTextFile(file);
}

export function mainFileOf(folder: string): string | undefined {
  const isMain = (name: string) => name.trim().toLowerCase() === 'skill.md';
  return readdirSync(folder).filter(isMain).sort()[0];
}

export function filesOfSkill(given: string): string[] {
  const folder = realpathSync(given);
  return globSync('**', { cwd: folder, withFileTypes: true, exclude: ({ name }) => name === 'node_modules' })
    .filter((entry) => !entry.isDirectory())
    .map(({ parentPath, name }) => relative(folder, resolve(folder, parentPath, name)))
    .filter((path) => within(folder, path))
    .sort();
}
