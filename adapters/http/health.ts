import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { Hono } from 'hono';
import type { SearchStatus } from '../../ports/note-search.ts';

export interface Health {
  connected: boolean;
  lastGap?: { from: number; to?: number };
  queued: number;
  search: SearchStatus;
}

/** On loopback only. It needs no login, so it says nothing about what anyone asked. */
export async function serveHealth(port: number, read: () => Promise<Health>): Promise<{ url: string; close(): void }> {
  const app = new Hono().get('/healthz', async (context) => {
    const { connected, lastGap, queued, search } = await read();
    const gap = lastGap && { from: new Date(lastGap.from), to: lastGap.to ? new Date(lastGap.to) : null };
    const [status, socket] = connected ? ['ok', 'connected'] : ['unavailable', 'disconnected'];
    return context.json({ status, socket, lastGap: gap ?? null, queued, search }, connected ? 200 : 503);
  });
  const server = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false })).listen(
    port,
    '127.0.0.1',
  );
  await once(server, 'listening').catch((error: NodeJS.ErrnoException) => {
    throw new Error(`Cannot listen on port ${port} (${error.code}). Set PORT to a free one.`);
  });
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/healthz`,
    close: () => server.close().closeAllConnections(),
  };
}
