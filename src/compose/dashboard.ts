import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Chat } from '../../ports/chat.ts';
import type { Doors } from '../../ports/http.ts';
import type { Config } from '../config.ts';
import { packageFile } from '../package-files.ts';
import type { ServiceParts } from './service-parts.ts';
import type { Storage } from './storage.ts';

// In the home and not the database, since each replica has its own.
const addressFile = ({ home }: Config) => join(home, 'address');

export const noteAddress = (config: Config, url: string): void => writeFileSync(addressFile(config), url);

/** Where the last server of this home listened. */
export function notedAddress(config: Config): string | undefined {
  return existsSync(addressFile(config)) ? readFileSync(addressFile(config), 'utf8') : undefined;
}

export async function composePasses({ db, clock }: Pick<Storage, 'db' | 'clock'>) {
  return (await import('../../adapters/sql/passes.ts')).sqlPasses(db, clock);
}

async function openDashboard({ config, reading, storage, teammate }: ServiceParts, chat?: Pick<Chat, 'credit'>) {
  const [{ dashboardApp }, { addTurn }, { sqlRecords }, { scheduleStatus }] = await Promise.all([
    import('../../dashboard/app.ts'),
    import('../../dashboard/spend.ts'),
    import('../../adapters/sql/records.ts'),
    import('../unattended/schedules/status.ts'),
  ]);
  const { db, clock, queue } = storage;
  const { history, gate } = teammate.memory;
  const { holds } = teammate.unattended;
  return dashboardApp({
    records: sqlRecords(db, clock, addTurn),
    passes: await composePasses(storage),
    history,
    log: reading.log,
    isHttps: /^https:/i.test(config.optional('BEAVERS_PUBLIC_URL') ?? ''),
    asset: (name) => readFileSync(packageFile('dashboard/assets', name), 'utf8'),
    redact: (text) => reading.redactor.redact(text),
    nameOf: async (trigger) => (await chat?.credit(trigger))?.name ?? trigger.actor,
    unattended: async () => ({
      pause: await holds.paused(),
      isQuiet: holds.isQuiet(),
      queued: await queue.depth(),
      schedules: await scheduleStatus({ ...storage, notes: gate.committed, now: clock.now() }),
    }),
  });
}

/** Nothing of it is loaded until someone looks. Without `chat`, people are shown by id. */
export function composeDashboard(parts: ServiceParts, chat?: Pick<Chat, 'credit'>): Doors['dashboard'] {
  let app: ReturnType<typeof openDashboard> | undefined;
  return async (request) => {
    app ??= openDashboard(parts, chat);
    return (await app).fetch(request);
  };
}
