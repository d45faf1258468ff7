import type { Doors } from '../../ports/http.ts';
import type { ServiceParts } from './service-parts.ts';

type Socket = () => { connected: boolean; lastGap?: { from: number; to?: number } };

export async function composeHealth({ teammate, storage }: ServiceParts, socket: Socket): Promise<Doors['health']> {
  return async () => {
    const { connected, lastGap } = socket();
    const gap = lastGap && { from: new Date(lastGap.from), to: lastGap.to ? new Date(lastGap.to) : null };
    const body = {
      socket: connected ? 'connected' : 'disconnected',
      lastGap: gap ?? null,
      queued: await storage.queue.depth(),
      search: teammate.memory.searchStatus(),
    };
    return { ok: connected, body: { status: connected ? 'ok' : 'unavailable', ...body } };
  };
}
