import { join } from 'node:path';
import type { Doors } from '../../ports/http.ts';
import { healthReport, type Socket } from '../health/report.ts';
import type { ServiceParts } from './service-parts.ts';

export async function composeHealth(parts: ServiceParts, socket: Socket): Promise<Doors['health']> {
  const { config, reading, teammate, storage } = parts;
  const { tryWriting, untilUnlocked, volumeAt, watchHome } = await import('../../adapters/home/probes.ts');
  const sqlite = config.databaseUrl() ? undefined : join(config.home, 'beavers.db');
  const volume = config.requiresVolume() ? volumeAt(config.home) : 'ok';
  const home = watchHome(config.home, sqlite ? [sqlite] : []);
  const health = healthReport({
    socket,
    log: reading.log,
    search: () => teammate.memory.search.status(),
    memoryRemoteFailingSince: teammate.memory.remoteFailingSince,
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
