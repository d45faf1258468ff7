import { once } from 'node:events';
import type { IncomingMessage, Server } from 'node:http';
import { createServer } from 'node:net';
import { quote } from '../sandboxing/quote.ts';
import type { Gateway } from './gateway/index.ts';
import { networkPolicy, PRIVATE_RANGES } from './network.ts';
import type { Plan } from './protocol.ts';

export const PROXY = { host: '127.0.0.1', port: 3128 };

/** Relative to the sandbox's folder, whose full path may be too long for a socket. */
const SOCKET = 'run/proxy.sock';
const MAX_CONNECTIONS = 1024;
const PROXY_URL = `http://${PROXY.host}:${PROXY.port}`;

export const PROXY_VARIABLES = {
  ...Object.fromEntries(
    ['HTTP_PROXY', 'HTTPS_PROXY', 'ALL_PROXY']
      .flatMap((name) => [name, name.toLowerCase()])
      .map((name) => [name, PROXY_URL]),
  ),
  JAVA_TOOL_OPTIONS: ['http', 'https']
    .map((scheme) => `-D${scheme}.proxyHost=${PROXY.host} -D${scheme}.proxyPort=${PROXY.port}`)
    .join(' '),
};

/**
 * Opens a Linux sandbox's only way out, and returns the lines with which its holder offers that on the loopback.
 * It needs no password, since nothing else can reach it.
 */
export async function openProxy(
  plan: Plan,
  gateway: Gateway | undefined,
  onBlocked: (endpoint: string) => void,
): Promise<string[]> {
  const openAddresses: string[] = [];
  const network = networkPolicy(plan, (endpoint) => openAddresses.push(endpoint));
  let proxy: Promise<Server> | undefined;
  const door = createServer({ pauseOnConnect: true, allowHalfOpen: true }, async (client) => {
    client.on('error', () => {});
    // Loading it takes longer than all the rest of a start, and a warm sandbox may never need it.
    proxy ??= createProxy(network, openAddresses, gateway, onBlocked).then((server) =>
      gateway ? divert(server, gateway) : server,
    );
    (await proxy).emit('connection', client);
    client.resume();
  });
  await once(door.listen({ path: SOCKET, backlog: MAX_CONNECTIONS }), 'listening');

  const relays = new Map([
    // Clients skip the proxy for loopback, so an allowed port of the host's is offered on the sandbox's own.
    ...network.loopback.flatMap(({ host, port }) =>
      port ? [[port, `PROXY:${PROXY.host}:${host}:${port},proxyport=${PROXY.port}`] as const] : [],
    ),
    [PROXY.port, `UNIX-CONNECT:${SOCKET}`],
  ]);
  // Without `nodelay`, each small answer waits 40 ms for an acknowledgement, and an install is hundreds in a row.
  const options = `bind=${PROXY.host},nodelay,fork,backlog=${MAX_CONNECTIONS},max-children=${MAX_CONNECTIONS}`;
  return [...relays].flatMap(([port, target]) => [
    `${quote(plan.programs.socat ?? 'socat')} TCP4-LISTEN:${port},${options} ${quote(target)} &>/dev/null &`,
    // Unlike the list of sockets, their count is quick to read.
    `((++relays)); while kill -0 $! && ! grep -q "^TCP: inuse $relays " /proc/net/sockstat; do :; done`,
  ]);
}

/** Gives the gateway what is meant for it. sandbox-runtime's own way to do so cannot tell a host's ports apart. */
function divert(proxy: Server, gateway: Gateway): Server {
  for (const event of ['connect', 'request']) {
    const usual = proxy.listeners(event);
    proxy.removeAllListeners(event).on(event, (request: IncomingMessage, ...rest: unknown[]) => {
      if (gateway.takes(request)) gateway.server.emit(event, request, ...rest);
      else for (const listener of usual) listener.call(proxy, request, ...rest);
    });
  }
  return proxy;
}

/** sandbox-runtime's own proxy. Its public interface would also start a bubblewrap per command, with no shared network. */
async function createProxy(
  { wildcards, allows }: ReturnType<typeof networkPolicy>,
  openAddresses: string[],
  gateway: Gateway | undefined,
  onBlocked: (endpoint: string) => void,
): Promise<Server> {
  const [{ createHttpProxyServer }, guard, hosts, { matchesDomainPatternWithPort }] = await Promise.all([
    import('@anthropic-ai/sandbox-runtime/dist/sandbox/http-proxy.js'),
    import('@anthropic-ai/sandbox-runtime/dist/sandbox/resolved-address-guard.js'),
    import('@anthropic-ai/sandbox-runtime/dist/sandbox/parent-proxy.js'),
    import('@anthropic-ai/sandbox-runtime/dist/sandbox/domain-pattern.js'),
  ]);
  return createHttpProxyServer({
    parentProxy: hosts.resolveParentProxy(),
    async filter(port, spelled) {
      const host = hosts.isValidHost(spelled) && hosts.canonicalizeHost(spelled);
      // A request for a source comes here with another spelling or scheme, and would go around the gateway.
      if (!host || gateway?.owns(host, port)) return false;
      const isListed = wildcards.some((pattern) => matchesDomainPatternWithPort(host, port, pattern));
      if (isListed || (await allows({ host, port }))) return true;
      onBlocked(`${host}:${port}`);
      return false;
    },
    lookupFor: (port) => (host, options, answer) => {
      const rules = { allowedDomains: openAddresses, deniedResolvedAddresses: PRIVATE_RANGES };
      guard.createResolvedAddressGuard(rules).lookupFor(port)(host, options, (error, ...found) => {
        if (guard.isResolvedAddressDenied(error)) onBlocked(`${host}:${port}`);
        answer(error, ...found);
      });
    },
  });
}
