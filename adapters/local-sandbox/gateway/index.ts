import { EventEmitter } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer, type IncomingMessage } from 'node:http';
import { join } from 'node:path';
import type { Duplex } from 'node:stream';
import { TLSSocket } from 'node:tls';
import { canonicalizeHost, stripBrackets } from '@anthropic-ai/sandbox-runtime/dist/sandbox/parent-proxy.js';
import { endpointOf } from '../../sandboxing/addresses.ts';
import { addressesOf } from '../../sandboxing/private-sources.ts';
import type { Layout } from '../folders.ts';
import type { Plan } from '../protocol.ts';
import { BUNDLE_VARIABLES } from '../view.ts';
import { newAuthority, trustedByHost } from './authority.ts';
import { relay } from './relay.ts';
import { upstream } from './upstream.ts';

export type Gateway = ReturnType<typeof openGateway>;

const BUNDLE = 'authorities.pem';

/** Node 24 drops a tunnel whose TLS greeting is answered before its own next tick, which no network is quick enough for. */
const GREETING_DELAY_MS = 20;

/** Node reads on while requests wait for their answers, however many one connection sends. */
const MAX_UNANSWERED = 16;

/**
 * A proxy for the private sources' hosts alone. It reads each request, to add the token to downloads, so commands use
 * the registry's own address. sandbox-runtime's proxy can end TLS too, but cannot withhold an answer.
 */
export function openGateway(plan: Plan, layout: Layout) {
  const addresses = (plan.registries.sources ?? []).flatMap(addressesOf).map((address) => new URL(address));
  const authority = addresses.some(({ protocol }) => protocol === 'https:') ? newAuthority() : undefined;
  const trusted = authority ? trustedByHost(plan.view) : [];
  // Not in the home, which an image keeps for longer than this authority lives.
  if (authority)
    writeFileSync(join(layout.commands, BUNDLE), `${[authority.certificate.trim(), ...trusted].join('\n')}\n`);
  const news = new EventEmitter<{ line: [string] }>().setMaxListeners(0);
  const answer = relay(plan, upstream(trusted), (line) => news.emit('line', `[sandbox] ${line}`));
  const tunnels = new WeakMap<Duplex, string>();
  const unanswered = new WeakMap<Duplex, number>();
  const count = (socket: Duplex, change: number) => unanswered.set(socket, (unanswered.get(socket) ?? 0) + change);

  /** The source's address that a request to a proxy is meant for. */
  function destination({ method, url = '' }: IncomingMessage): URL | undefined {
    if (method !== 'CONNECT') return addresses.find(({ origin }) => origin === URL.parse(url)?.origin);
    return addresses.find((address) => endpointOf(address) === url.toLowerCase());
  }

  const server = createServer((request, response) => {
    const { socket } = request;
    if (unanswered.get(socket) === MAX_UNANSWERED) return void socket.destroy();
    count(socket, 1);
    response.once('finish', () => count(socket, -1));
    const [origin, target = ''] = [tunnels.get(socket), request.url];
    const url = URL.parse(origin && target.startsWith('/') ? origin + target : target);
    if (!url || url.origin !== (origin ?? destination(request)?.origin)) return void response.writeHead(421).end();
    // Node would turn these into a header.
    Object.assign(url, { username: '', password: '' });
    const start = () => void answer(url, request, response).catch(() => response.destroy());
    // An answer that waits behind another is not told when its client leaves, so it starts only in its turn.
    if (response.socket) start();
    else response.once('socket', () => process.nextTick(start));
  });
  // A client that reuses a connection just as it is closed does not always try again.
  server.keepAliveTimeout = 0;
  server.on('connect', (request, socket, head) => {
    socket.on('error', () => {});
    const address = tunnels.has(socket) ? undefined : destination(request);
    if (!address) return void socket.end('HTTP/1.1 403 Forbidden\r\n\r\n');
    socket.write('HTTP/1.1 200 Connection Established\r\n\r\n');
    socket.unshift(head);
    const secureContext = address.protocol === 'https:' && authority?.contextFor(stripBrackets(address.hostname));
    const accept = (tunnel: Duplex) => {
      tunnels.set(tunnel, address.origin);
      server.emit('connection', tunnel);
    };
    if (!secureContext) return accept(socket);
    const greet = () => socket.destroyed || accept(new TLSSocket(socket, { isServer: true, secureContext }));
    socket.once('readable', () => setTimeout(greet, GREETING_DELAY_MS));
  });

  return {
    server,
    /** Lines for the output of the commands that are running. */
    news,
    hosts: addresses.map(({ hostname }) => hostname),
    takes: (request: IncomingMessage) => destination(request) !== undefined,
    /** Whether a canonical host and a port are a source's, which nothing else may connect to. */
    owns: (host: string, port: number) =>
      addresses.some(
        (address) => canonicalizeHost(address.hostname) === host && endpointOf(address).endsWith(`:${port}`),
      ),
    /** `commands` is `Layout.commands`, as commands see it. */
    trustVariables: (commands: string): Record<string, string> =>
      Object.fromEntries(authority ? BUNDLE_VARIABLES.map((name) => [name, join(commands, BUNDLE)]) : []),
  };
}
