// The daemon inside each machine. Only this folder is visible there, so it imports nothing but Node's own modules.
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { connect, createServer as createTcpServer } from 'node:net';
import { pipeline } from 'node:stream';
import { download, loadDisk, remove, saveDisk, upload } from './files.ts';
import { startProcess } from './processes.ts';
import { sendJson } from './wire.ts';

export interface DaemonSettings {
  socket: string;
  /** Plain HTTP to `address` is handed to the firewall at `socket`. */
  gateway?: { address: string; socket: string };
}

const ROUTES: Record<string, (request: IncomingMessage, response: ServerResponse) => Promise<unknown>> = {
  'GET /health': async (_request, response) => response.writeHead(204).end(),
  'GET /files': download,
  'POST /files': upload,
  'POST /filesystem.Filesystem/Remove': remove,
  'POST /process.Process/Start': startProcess,
  'GET /disk': saveDisk,
  'PUT /disk': loadDisk,
};

const STATUSES: Record<string, number> = { ENOENT: 404, EISDIR: 400, ENOSPC: 507 };

const { socket, gateway }: DaemonSettings = JSON.parse(process.argv[2] ?? '');
process.umask(0o022);

const server = createServer({ requestTimeout: 0 }, (request, response) => {
  const route = `${request.method} ${request.url?.split('?')[0]}`;
  const handle = ROUTES[route];
  if (!handle) return sendJson(response, 501, { code: 'unimplemented', message: `The stand-in has no ${route}.` });
  handle(request, response).catch(({ code = '', message }: NodeJS.ErrnoException) => {
    const status = STATUSES[code] ?? 500;
    if (response.headersSent) response.destroy();
    else sendJson(response, status, { code: status, message });
  });
});
await once(server.listen(socket), 'listening');

if (gateway) {
  const relay = createTcpServer((client) => pipeline(client, connect(gateway.socket), client, () => {}));
  await once(relay.listen(80, gateway.address), 'listening');
}

// The input closes when the sandbox is killed, and when the stand-in itself dies.
process.stdin.on('close', () => process.exit()).resume();
console.log('ready');
