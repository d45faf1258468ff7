import { chmodSync, lstatSync, mkdirSync, readdirSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** Large, and never renamed by a coder or a test suite. */
const STAYS_BELOW = new Set(['.git', 'node_modules', '.venv', 'target']);

/** The outermost folders, at or below `path`, that hold none of those. */
function movable(root: string, path: string): string[] {
  try {
    // A name that is not UTF-8 is listed as another one, which may be a link's. Nothing can leave a read-only folder.
    const stats = lstatSync(join(root, path));
    if (!stats.isDirectory() || !(stats.mode & 0o200)) return [];
    const folders = readdirSync(join(root, path), { withFileTypes: true }).filter((entry) => entry.isDirectory());
    const found = folders.map(({ name }) => (STAYS_BELOW.has(name) ? [] : movable(root, join(path, name))));
    const isWhole = folders.every(({ name }, index) => found[index]?.[0] === join(path, name));
    return isWhole ? [path] : found.flat();
  } catch {
    // Too deep, unreadable or oddly named. It works where it is, except for a rename.
    return [];
  }
}

/**
 * Without real root, an overlay cannot rename a folder of its lower layer. So a checkout's own folders move to a seed,
 * which each sandbox copies into its upper layer. Nothing may be running. Returns the function that moves them back.
 */
export function separateSeed(tree: string, seed: string, workspace: string): () => void {
  const moved = movable(tree, workspace).filter((path) => move(tree, seed, path));
  return () => {
    for (const path of moved) renameSync(join(seed, path), join(tree, path));
  };
}

/** A folder that cannot move stays where it is, so a failure never leaves a tree with parts missing. */
function move(tree: string, seed: string, path: string): boolean {
  try {
    mkdirSync(join(seed, dirname(path)), { recursive: true });
    // The upper layer's modes are the ones that show.
    for (let above = dirname(path); above !== '.'; above = dirname(above)) {
      chmodSync(join(seed, above), lstatSync(join(tree, above)).mode);
    }
    renameSync(join(tree, path), join(seed, path));
    return true;
  } catch {
    return false;
  }
}
