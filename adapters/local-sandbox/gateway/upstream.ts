import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import type { LookupFunction } from 'node:net';
import { createSecureContext } from 'node:tls';
import {
  resolveParentProxy,
  shouldBypassParentProxy,
  stripBrackets,
} from '@anthropic-ai/sandbox-runtime/dist/sandbox/parent-proxy.js';
import { createResolvedAddressGuard } from '@anthropic-ai/sandbox-runtime/dist/sandbox/resolved-address-guard.js';
import { endpointOf } from '../../sandboxing/addresses.ts';
import { privateEndpointsOf } from '../network.ts';

export type Send = ReturnType<typeof upstream>;

/** Returns the function that asks a source, the way the host would. It follows no redirect. */
export function upstream(trusted: string[]) {
  const parent = resolveParentProxy();
  const secureContext = createSecureContext({ ca: trusted });
  const agents = new Map<string, http.Agent>();

  function newAgent(url: URL): http.Agent {
    const isDirect = !parent || shouldBypassParentProxy(parent, stripBrackets(url.hostname));
    const options = { keepAlive: true, ...(isDirect ? { lookup: guardedLookup(url) } : { proxyEnv: process.env }) };
    return url.protocol === 'https:' ? new https.Agent({ ...options, secureContext }) : new http.Agent(options);
  }

  return (url: URL, options: Pick<http.RequestOptions, 'method' | 'headers' | 'signal'>) => {
    const agent = agents.get(url.origin) ?? newAgent(url);
    agents.set(url.origin, agent);
    const { request } = url.protocol === 'https:' ? https : http;
    return new Promise<IncomingMessage>((resolve, reject) => {
      request(url, { ...options, agent }, resolve)
        .on('error', reject)
        // An answer that switches protocols ends with neither a response nor an error.
        .on('close', () => reject(new Error('The connection closed.')))
        .end();
    });
  };
}

/** A source's name may lead to a private address, but like any other name, never to a link-local one. */
function guardedLookup(url: URL): LookupFunction {
  const port = Number(endpointOf(url).split(':').at(-1));
  return async (host, options, answer) => {
    const allowedDomains = await privateEndpointsOf(host, port);
    createResolvedAddressGuard({ allowedDomains }).lookupFor(port)(host, options, answer);
  };
}
