import { join } from 'node:path';
import { removeSpareMirrors } from '../../adapters/git/spare-mirrors.ts';
import { DAY_MS, HOUR_MS } from '../durations.ts';
import { pruneRecords } from '../operating/retention.ts';
import type { ServiceParts } from './service-parts.ts';

const LOOK_MS = HOUR_MS;
const UNUSED_FILES_MS = 30 * DAY_MS;

/** Keeps records and caches within their limits while the server runs. Returns what stops it. */
export function startRetention({ config: { home, policy }, reading, storage }: ServiceParts): () => void {
  const { log, locks, catalog } = reading;
  const stopping = new AbortController();
  let timer: NodeJS.Timeout | undefined;

  async function prune(): Promise<void> {
    const [{ sqlHistory }, { removeUpgradeCopies }] = await Promise.all([
      import('../../adapters/sql/history.ts'),
      import('../../adapters/sql/upgrade.ts'),
    ]);
    const parts = { ...reading, ...storage, history: sqlHistory(storage.db), keepDays: policy.operating.keep_days };
    await pruneRecords(parts, stopping.signal);

    // Every replica has files of its own.
    const before = storage.clock.now() - UNUSED_FILES_MS;
    const mirrors = { root: join(home, 'mirrors'), stages: join(home, 'changes'), locks };
    for (const name of await removeSpareMirrors(mirrors, catalog.entries, before))
      log.info(`Removed the mirror ${name}, which is not listed and was not used for 30 days.`);
    await removeUpgradeCopies(home, before);
  }

  async function look(): Promise<void> {
    await prune().catch((error) => stopping.signal.aborted || log.warn('Old records were not cleared away', error));
    if (!stopping.signal.aborted) timer = setTimeout(look, LOOK_MS);
  }

  timer = setTimeout(look);
  return () => {
    stopping.abort();
    clearTimeout(timer);
  };
}
