import { join } from 'node:path';
import type { Doors } from '../../ports/http.ts';
import type { Config } from '../config.ts';
import { healthReport, type Socket } from '../health/report.ts';
import type { ServiceParts } from './service-parts.ts';

function requiresVolume(config: Config): boolean {
  const value = config.optional('BEAVERS_VOLUME')?.toLowerCase() ?? 'optional';
  if (value === 'required' || value === 'optional') return value === 'required';
  throw new Error(`BEAVERS_VOLUME is "${value}". Set it to required or optional.`);
}

export async function composeHealth(parts: ServiceParts, socket: Socket): Promise<Doors['health']> {
  const { config, reading, teammate, storage } = parts;
  const { tryWriting, untilUnlocked, volumeAt, watchHome } = await import('../../adapters/home/probes.ts');
  const sqlite = config.databaseUrl() ? undefined : join(config.home, 'beavers.db');
  const volume = requiresVolume(config) ? volumeAt(config.home) : 'ok';
  const home = watchHome(config.home, sqlite ? [sqlite] : []);
  const health = healthReport({
    socket,
    log: reading.log,
    search: () => teammate.memory.search.status(),
    queued: () => storage.queue.depth(),
    home: async () => (volume === 'ok' ? home() : volume),
    writeMemory: () => tryWriting(join(config.home, 'memory')),
    async writeDatabase(signal) {
      if (sqlite) await untilUnlocked(sqlite, signal);
      await storage.ledger.set('health', storage.clock.now());
    },
  });
  // The log says so at once, even if nothing ever asks.
  if (volume !== 'ok') await health();
  return health;
}
