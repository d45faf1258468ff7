import { realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';

export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(join(folder, '/'));
}

/** Resolves links as far as the path exists, so the answer does not change when the rest is created. */
export function realPath(path: string): string {
  const absolute = resolve(path);
  try {
    return realpathSync(absolute);
  } catch {
    return join(realPath(dirname(absolute)), basename(absolute));
  }
}

export function inWorkspace(workspace: string, path: string): string {
  const absolute = resolve(workspace, path);
  if (!isWithin(absolute, workspace)) throw new Error(`${path} is outside the workspace.`);
  return absolute;
}
