import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { setTimeout } from 'node:timers/promises';
import pLimit, { type LimitFunction } from 'p-limit';
import type { Locks } from '../../ports/locks.ts';

const SQLITE_BUSY = 5;
const RETRY_MS = 25;

/** Node has no `flock`, but SQLite takes the same kind of lock: the system frees it when its holder dies. */
export function sqliteLocks(folder: string): Locks {
  const turns = new Map<string, LimitFunction>();

  function take(name: string): (() => void) | undefined {
    mkdirSync(folder, { recursive: true });
    const file = new DatabaseSync(join(folder, encodeURIComponent(name)));
    try {
      file.exec('pragma journal_mode = off; begin exclusive');
      return () => file.close();
    } catch (error) {
      file.close();
      if ((error as { errcode?: number }).errcode === SQLITE_BUSY) return undefined;
      throw error;
    }
  }

  return {
    take,
    hold(name, work) {
      const turn = turns.get(name) ?? pLimit(1);
      turns.set(name, turn);
      return turn(async () => {
        let release = take(name);
        for (; !release; release = take(name)) await setTimeout(RETRY_MS);
        return work().finally(release);
      });
    },
  };
}
