import { chmodSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { sqliteLocks } from '../../adapters/sql/locks.ts';
import type { Config } from '../config.ts';
import { consoleLog } from '../log.ts';
import { Redactor } from '../secrets/redactor.ts';

export type Home = ReturnType<typeof composeHome>;

export const clock = { now: () => Date.now() };

/** What every command that keeps state needs. */
export function composeHome(config: Config, { serving = false } = {}) {
  try {
    mkdirSync(config.home, { recursive: true, mode: 0o700 });
    chmodSync(config.home, 0o700);
  } catch (error) {
    throw new Error(
      `Cannot use ${config.home} (${(error as NodeJS.ErrnoException).code}). Set BEAVERS_HOME to a folder of your own.`,
    );
  }
  const redactor = new Redactor();
  for (const secret of config.secrets) redactor.learn(secret);
  return { redactor, log: consoleLog(redactor, serving), locks: sqliteLocks(join(config.home, 'locks')) };
}
