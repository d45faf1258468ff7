import { DatabaseSync, type SQLInputValue } from 'node:sqlite';
import { Kysely, type SqliteDatabase, SqliteDialect, type SqliteStatement } from 'kysely';
import { LRUCache } from 'lru-cache';
import { type Database, demandKnown, MIGRATIONS } from './schema.ts';

export function openSqlite(file: string): Database {
  const sqlite = new DatabaseSync(file, { timeout: 5000 });
  try {
    // FULL, because a request is acknowledged on the strength of this write.
    sqlite.exec('pragma journal_mode = wal; pragma synchronous = full');
    migrate(sqlite);
  } catch (error) {
    sqlite.close();
    throw new Error(`Cannot open ${file}: ${(error as Error).message}`, { cause: error });
  }
  return new Kysely({ dialect: new SqliteDialect({ database: forKysely(sqlite) }) });
}

function migrate(sqlite: DatabaseSync): void {
  sqlite.exec('begin immediate');
  const format = Number(sqlite.prepare('pragma user_version').get()?.user_version);
  demandKnown(format);
  for (const migration of MIGRATIONS.slice(format)) {
    if (typeof migration === 'string')
      sqlite.exec(migration.replaceAll('{serial}', 'integer primary key autoincrement'));
    else migration(sqlite);
  }
  if (format < MIGRATIONS.length) sqlite.exec(`pragma user_version = ${MIGRATIONS.length}`);
  sqlite.exec('commit');
}

function forKysely(sqlite: DatabaseSync): SqliteDatabase {
  const statements = new LRUCache<string, SqliteStatement>({
    max: 200,
    memoMethod(sql) {
      const statement = sqlite.prepare(sql);
      return {
        reader: statement.columns().length > 0,
        all: (values) => statement.all(...(values as SQLInputValue[])),
        run: (values) => statement.run(...(values as SQLInputValue[])),
        iterate: (values) => statement.iterate(...(values as SQLInputValue[])),
      };
    },
  });
  return { close: () => sqlite.close(), prepare: (sql) => statements.memo(sql) };
}
