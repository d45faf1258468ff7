import { mkdirSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { DatabaseSync } from 'node:sqlite';

const SQLITE_BUSY = 5;
const SQLITE_FULL = 13;

export interface CacheFile {
  path: string;
  format: number;
  schema: string;
}

class OtherFormat extends Error {}

function isDamage(error: unknown): boolean {
  const { errcode } = error as { errcode?: number };
  return (
    error instanceof OtherFormat || (errcode !== undefined && ![SQLITE_BUSY, SQLITE_FULL].includes(errcode & 0xff))
  );
}

function attempt<T>({ path, format, schema }: CacheFile, begin: string, work: (db: DatabaseSync) => T): T {
  mkdirSync(dirname(path), { recursive: true });
  const db = new DatabaseSync(path, { timeout: 5000 });
  const savedFormat = () => db.prepare('pragma user_version').get()?.user_version;
  try {
    // The default journal, since a write-ahead log would keep deleted text. Only a power cut needs `synchronous`.
    db.exec('pragma synchronous = off; pragma secure_delete = on');
    if (savedFormat() === 0) {
      db.exec('begin immediate');
      if (savedFormat() === 0) db.exec(`${schema}; pragma user_version = ${format}`);
      db.exec('commit');
    }
    if (savedFormat() !== format) throw new OtherFormat();
    db.exec(begin);
    const result = work(db);
    db.exec('commit');
    return result;
  } finally {
    db.close();
  }
}

/** One transaction. The file is open only meanwhile, so anyone may delete it. A damaged one is replaced by an empty one. */
export function transact<T>(file: CacheFile, mode: 'deferred' | 'immediate', work: (db: DatabaseSync) => T): T {
  try {
    return attempt(file, `begin ${mode}`, work);
  } catch (error) {
    if (!isDamage(error)) throw error;
    for (const path of [`${file.path}-journal`, file.path]) rmSync(path, { force: true });
    return attempt(file, `begin ${mode}`, work);
  }
}
