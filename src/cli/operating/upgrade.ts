import { composeOperating } from '../../compose/operating.ts';
import { Config } from '../../config.ts';

const POSTGRES = 'The database is in PostgreSQL, which this leaves alone. Use pg_dump and pg_restore.';

async function run(work: (parts: ReturnType<typeof composeOperating>) => Promise<string>): Promise<number> {
  const config = new Config(process.env);
  console.log(config.databaseUrl() ? POSTGRES : await work(composeOperating(config)));
  return 0;
}

export const prepare = (): Promise<number> =>
  run(async ({ home, prepareUpgrade }) => {
    const copy = await prepareUpgrade(home);
    return copy ? `Copied the database to ${copy}.` : 'There is no database yet, so nothing was copied.';
  });

export const undo = (): Promise<number> =>
  run(async ({ home, undoUpgrade, whileNotServing }) => {
    const aside = await whileNotServing(() => undoUpgrade(home));
    return aside
      ? `The database is back as it was before the upgrade. Whatever the newer Beavers stored is only in ${aside}.`
      : 'This Beavers can read the database, so it stays as it is.';
  });
