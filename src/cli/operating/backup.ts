import { existsSync } from 'node:fs';
import { open, realpath, rename, rm } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { composeOperating } from '../../compose/operating.ts';
import { Config } from '../../config.ts';
import { backUp, restore } from '../../operating/backup.ts';

const STREAM = '-';
const NOT_POSTGRES = 'The database is in PostgreSQL, and is not in a backup.';

// Standard output may be the backup itself.
const say = (line: string) => process.stderr.write(`${line}\n`);

const openOr = (file: string, flags: string, problem: string, fix: string) =>
  open(file, flags).catch((error) => Promise.reject(new Error(`${problem} (${error.code}). ${fix}.`)));

export async function backup(given: string): Promise<number> {
  const config = new Config(process.env);
  const { home } = config;
  if (!['beavers.db', 'memory', '.env'].some((name) => existsSync(join(home, name))))
    throw new Error(`There is nothing to back up in ${home}. Set BEAVERS_HOME to the folder that Beavers uses.`);
  const parts = composeOperating(config);

  if (given === STREAM) {
    if (process.stdout.isTTY) throw new Error('A backup is not text. Redirect it to a file, or name one.');
    await backUp(parts, process.stdout.fd);
  } else {
    if (existsSync(given)) throw new Error(`${given} exists already. Name a new file, such as beavers.tar.gz.`);
    // A file that has its name is whole.
    const partial = resolve(`${given}.${process.pid}.partial`);
    const file = await openOr(partial, 'wx', `Cannot write ${given}`, 'Name a file in a folder that you can write to');
    say(`Backing up ${home}…`);
    try {
      await backUp(parts, file.fd, await realpath(dirname(partial)));
      await file.sync();
      await rename(partial, given);
    } finally {
      await file.close();
      await rm(partial, { force: true });
    }
    say(`Wrote ${given}. It holds the keys in .env, so keep it private.`);
  }
  if (config.databaseUrl()) say(`${NOT_POSTGRES} Save it now with pg_dump.`);
  return 0;
}

export async function restoreBackup(given: string): Promise<number> {
  if (given === STREAM && process.stdin.isTTY) throw new Error('Redirect a backup to this command, or name its file.');
  const file =
    given === STREAM ? undefined : await openOr(given, 'r', `Cannot read ${given}`, 'Give a file from: beavers backup');
  const config = new Config(process.env);
  const parts = composeOperating(config);
  await parts.whileNotServing(() => restore(parts, file?.fd ?? 0)).finally(() => file?.close());
  say(`Restored ${config.home}. Start Beavers with: beavers serve`);
  if (!existsSync(join(config.home, 'beavers.db')) && new Config(process.env).databaseUrl())
    say(`${NOT_POSTGRES} First restore it with pg_restore.`);
  return 0;
}
