import dns, { type LookupAddress, type LookupOptions } from 'node:dns';
import { syncBuiltinESMExports } from 'node:module';
import { LRUCache } from 'lru-cache';

type Answer = (error: Error | null, addresses: LookupAddress[]) => void;

const recent = new LRUCache<string, LookupAddress[]>({
  max: 200,
  ttl: 30_000,
  ignoreFetchAbort: true,
  fetchMethod: (host) => dns.promises.lookup(host, { all: true }),
});

export const addressesOfHost = (host: string): Promise<LookupAddress[]> => recent.forceFetch(host);

/**
 * Through a proxy, pnpm opens a connection for each package, and a resolver that is asked that often drops queries for
 * seconds at a time. sandbox-runtime takes no resolver, so this replaces Node's own, in the helper process alone.
 */
export function rememberLookups(): void {
  const uncached = dns.lookup;
  const lookup = (host: string, options: LookupOptions, answer: Answer) => {
    if (!options?.all || options.family) return Reflect.apply(uncached, dns, [host, options, answer]);
    addressesOfHost(host).then(
      (addresses) => answer(null, addresses),
      (error) => answer(error, []),
    );
  };
  Object.assign(dns, { lookup });
  syncBuiltinESMExports();
}
