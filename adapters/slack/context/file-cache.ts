import { createHash, randomUUID } from 'node:crypto';
import { mkdir, readdir, readFile, rename, rm, stat, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

export type FileCache = (key: string, make: () => Promise<Buffer>) => Promise<Buffer>;

/** Makes each entry once. Past `maxBytes`, those used longest ago are removed. */
export function fileCache(folder: string, maxBytes: number): FileCache {
  const underWay = new Map<string, Promise<Buffer>>();

  async function read(path: string): Promise<Buffer> {
    const now = new Date();
    await utimes(path, now, now);
    return readFile(path);
  }

  async function prune(): Promise<void> {
    const paths = (await readdir(folder)).map((name) => join(folder, name));
    const found = await Promise.allSettled(paths.map(async (path) => ({ path, stats: await stat(path) })));
    const entries = found.flatMap((each) => (each.status === 'fulfilled' ? [each.value] : []));
    let total = 0;
    for (const { path, stats } of entries.sort((a, b) => b.stats.mtimeMs - a.stats.mtimeMs)) {
      total += stats.size;
      if (total > maxBytes) await rm(path, { force: true });
    }
  }

  async function write(path: string, bytes: Buffer): Promise<void> {
    await mkdir(folder, { recursive: true, mode: 0o700 });
    // A crash must not leave half an entry under its real name.
    const draft = `${path}.${randomUUID()}`;
    await writeFile(draft, bytes);
    await rename(draft, path);
    await prune();
  }

  async function create(path: string, make: () => Promise<Buffer>): Promise<Buffer> {
    const bytes = await make();
    // A full disk costs another download, not the file.
    await write(path, bytes).catch(() => {});
    return bytes;
  }

  return (key, make) => {
    const path = join(folder, createHash('sha256').update(key).digest('hex'));
    const entry =
      underWay.get(key) ??
      read(path)
        .catch(() => create(path, make))
        .finally(() => underWay.delete(key));
    underWay.set(key, entry);
    return entry;
  };
}
