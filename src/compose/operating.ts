import { pack, unpack } from '../../adapters/archive/tar.ts';
import { relinkStages } from '../../adapters/git/borrowing.ts';
import { copyDatabase, demandKnownFormat } from '../../adapters/sql/database-file.ts';
import { prepareUpgrade, undoUpgrade } from '../../adapters/sql/upgrade.ts';
import type { Config } from '../config.ts';
import { composeHome } from './home.ts';

/** For the commands that work on a home's files. None of them migrates the database. */
export function composeOperating(config: Config) {
  const { home } = config;
  const { locks } = composeHome(config);
  return {
    ...{ home, locks, pack, unpack, relinkStages, copyDatabase, demandKnownFormat, prepareUpgrade, undoUpgrade },

    /** Also keeps a server from starting meanwhile. */
    async whileNotServing<T>(work: () => Promise<T>): Promise<T> {
      const release = locks.take('serve');
      if (!release) throw new Error(`Beavers is serving from ${home}. Stop it first.`);
      return work().finally(release);
    },
  };
}
