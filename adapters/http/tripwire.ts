import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';

/** A listener on loopback that serves nothing, and tells whether anything connected. */
export async function openTripwire() {
  let tripped = false;
  const server = createServer((socket) => {
    tripped = true;
    socket.destroy();
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return { port: (server.address() as AddressInfo).port, tripped: () => tripped, close: () => server.close() };
}
