import { setTimeout } from 'node:timers/promises';
import type { Clock } from '../../ports/clock.ts';
import type { ForgeReader } from '../../ports/forge-reader.ts';
import type { History } from '../../ports/history.ts';
import type { Ledger } from '../../ports/ledger.ts';
import type { Log } from '../../ports/log.ts';
import type { Publication } from '../../ports/pull-request-log.ts';
import type { Replicas } from '../../ports/replicas.ts';
import { DAY_MS } from '../durations.ts';
import type { Catalog } from '../reading/catalog.ts';
import { counted } from '../text.ts';

export interface RetentionParts {
  history: History;
  ledger: Ledger;
  replicas: Replicas;
  catalog: Catalog;
  forge: ForgeReader | undefined;
  clock: Clock;
  log: Log;
  keepDays: number | 'forever';
}

const FORGOTTEN = 'retention:before';
const REST = { timesWorked: 9, mostMs: 1000 };

/** Rests in proportion to the work, so that answers have nine tenths of the process on a machine of any speed. */
function resting(signal: AbortSignal): () => Promise<void> {
  let began = performance.now();
  return async () => {
    await setTimeout(Math.min((performance.now() - began) * REST.timesWorked, REST.mostMs), undefined, { signal });
    began = performance.now();
  };
}

/** Whether the run of a message from this time may have been removed. */
export const mayBeForgotten = async (ledger: Ledger, sentAt: number): Promise<boolean> =>
  sentAt < ((await ledger.get<number>(FORGOTTEN)) ?? 0);

/** When this database first had a limit. What it held then counts from that day, so an upgrade removes nothing. */
async function limitedSince({ ledger, history, clock, log }: RetentionParts, days: number): Promise<number> {
  const stored = await ledger.get<number>('retention:since');
  if (stored !== undefined) return stored;
  const now = clock.now();
  await ledger.set('retention:since', now);
  if (await history.hasRunsBefore(now - DAY_MS)) {
    const first = new Date(now + days * DAY_MS).toISOString().slice(0, 10);
    log.info(
      `Finished runs are now kept for ${days} days. Those already stored stay until ${first}. ` +
        'To keep them all, set keep_days = "forever" under [operating] in beavers.toml.',
    );
  }
  return now;
}

/** Prunes the database, if this replica leads and that was last done a day ago or more. */
export async function pruneRecords(parts: RetentionParts, signal: AbortSignal): Promise<void> {
  const { history, ledger, replicas, catalog, forge, clock, log, keepDays } = parts;
  if (keepDays === 'forever' || !(await replicas.leads())) return;
  const since = await limitedSince(parts, keepDays);
  const now = clock.now();
  const before = now - keepDays * DAY_MS;
  if (before <= since || now - ((await ledger.get<number>('retention:pruned')) ?? 0) < DAY_MS) return;

  async function isOver({ repo, number }: Publication): Promise<boolean> {
    signal.throwIfAborted();
    const pull = catalog.lists(repo) ? await forge?.pullRequest(repo, number).catch(() => undefined) : undefined;
    return pull !== undefined && pull.state !== 'open';
  }
  await ledger.set(FORGOTTEN, Math.max(before, (await ledger.get<number>(FORGOTTEN)) ?? 0));
  const removed = await history.prune({ before, isOver, rest: resting(signal) });
  await ledger.set('retention:pruned', now);
  if (removed > 0) log.info(`Removed ${counted(removed, 'finished run')} older than ${keepDays} days.`);
}
