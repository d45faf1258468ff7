import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { Hono } from 'hono';

export interface Health {
  socket: 'connected' | 'disconnected';
  queued: number;
}

/** On loopback only. It needs no login, so it says nothing about what anyone asked. */
export async function serveHealth(port: number, read: () => Promise<Health>): Promise<{ url: string; close(): void }> {
  const app = new Hono().get('/healthz', async (context) => {
    const health = await read();
    const ok = health.socket === 'connected';
    return context.json({ status: ok ? 'ok' : 'unavailable', ...health }, ok ? 200 : 503);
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
