import { DatabaseSync } from 'node:sqlite';
import { MIGRATIONS } from './schema.ts';

export const DATABASE = 'beavers.db';
export const KNOWN_FORMAT = MIGRATIONS.length;

/** Opens the file as it is, where `openSqlite` would migrate it. */
function using<T>(file: string, use: (sqlite: DatabaseSync) => T): T {
  let sqlite: DatabaseSync | undefined;
  try {
    sqlite = new DatabaseSync(file, { timeout: 5000 });
    return use(sqlite);
  } catch (error) {
    throw new Error(`Cannot use ${file}: ${(error as Error).message}.`, { cause: error });
  } finally {
    sqlite?.close();
  }
}

export const formatOf = (file: string): number =>
  using(file, (sqlite) => Number(sqlite.prepare('pragma user_version').get()?.user_version));

/** Writes one moment's state as one file, and holds up no writer. */
export function copyDatabase(file: string, to: string): void {
  using(file, (sqlite) => sqlite.prepare('vacuum into ?').run(to));
}

export function demandKnownFormat(file: string, what: string): void {
  const format = formatOf(file);
  if (format > KNOWN_FORMAT)
    throw new Error(`${what} has format ${format}, and this Beavers knows ${KNOWN_FORMAT}. Use a newer Beavers.`);
}
