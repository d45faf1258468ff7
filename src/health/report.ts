import type { Doors } from '../../ports/http.ts';
import type { Log } from '../../ports/log.ts';
import { probe } from './probe.ts';

const MOUNT = 'Mount a named volume or a host folder at BEAVERS_HOME, or set BEAVERS_VOLUME=optional';
const RESTORE = 'Put back what BEAVERS_HOME held, and restart Beavers';

const FIXES = {
  'home is not mounted': MOUNT,
  'home is anonymous volume': MOUNT,
  'home is temporary volume': MOUNT,
  'home is missing': RESTORE,
  'home is replaced': RESTORE,
  'home is unavailable': 'Check the disk that holds BEAVERS_HOME',
  'memory is unwritable': 'Check the free space and the permissions of memory/ in BEAVERS_HOME',
  'database is unavailable': 'Check that it is running, has free space, and is locked by no other program',
} as Record<string, string | undefined>;

export type Socket = () => { connected: boolean; lastGap?: { from: number; to?: number } };

interface HealthParts {
  socket: Socket;
  search(): { ranking: string; reason?: string };
  memoryRemoteFailingSince(): number | undefined;
  queued(): Promise<number>;
  home(): Promise<string>;
  writeMemory(): Promise<void>;
  writeDatabase(signal: AbortSignal): Promise<void>;
  log: Log;
}

/** Anyone may ask, so the answer holds only fixed words, counts and times. Causes go to the log. */
export function healthReport(parts: HealthParts): Doors['health'] {
  /** Logs a problem when it begins. */
  function watched(name: string, failed: string, check: (signal: AbortSignal) => Promise<string>) {
    const ask = probe(check);
    let last: string | undefined;
    return async () => {
      const { is, error } = await ask().then(
        (is) => ({ is, error: undefined }),
        (error) => ({ is: failed, error }),
      );
      const fix = FIXES[`${name} is ${is}`];
      if (fix && is !== last) parts.log.warn(`Unhealthy (${name}: ${is}). ${fix}`, error);
      last = is;
      return is;
    };
  }

  const checks = [
    watched('home', 'unavailable', parts.home),
    watched('memory', 'unwritable', () => parts.writeMemory().then(() => 'writable')),
    watched('database', 'unavailable', (signal) => parts.writeDatabase(signal).then(() => 'ok')),
  ];
  const depth = probe(parts.queued, 0);

  return async () => {
    const [queued, home, memory, written] = await Promise.all([
      depth().catch(() => null),
      ...checks.map((check) => check()),
    ]);
    const database = queued === null ? 'unavailable' : written;
    const { connected, lastGap } = parts.socket();
    const { ranking, reason } = parts.search();
    const remoteFailing = parts.memoryRemoteFailingSince();
    const ok = connected && home === 'ok' && memory === 'writable' && database === 'ok';
    const body = {
      status: ok ? 'ok' : 'unavailable',
      socket: connected ? 'connected' : 'disconnected',
      lastGap: lastGap ? { from: new Date(lastGap.from), to: lastGap.to ? new Date(lastGap.to) : null } : null,
      queued,
      // The real reason may name a path or an address.
      search: { ranking, reason: reason && 'Run beavers doctor to see why.' },
      ...{ home, memory, database },
      // No reason for a 503: answers go on, from the last copy.
      memoryRemoteFailingSince: remoteFailing ? new Date(remoteFailing) : null,
    };
    return { ok, body };
  };
}
