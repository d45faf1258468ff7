import type { IncomingMessage } from 'node:http';
import { unescape as decode } from 'node:querystring';
import { LRUCache } from 'lru-cache';
import type { PackageSource } from '../../../ports/package-source.ts';
import { endpointOf } from '../../sandboxing/addresses.ts';
import { registryEndpoints } from '../../sandboxing/open-hosts.ts';
import type { Plan } from '../protocol.ts';
import { sourceOfDownload } from './downloads.ts';

interface Admitted {
  /** What the source's host is asked for. */
  target: URL;
  source?: PackageSource;
  authorization?: string;
}

const MAX_REDIRECTS_KEPT = 1000;

/** Clients differ in which characters they encode. */
const placeOf = ({ origin, pathname }: URL) => origin + decode(pathname);

/** Decides which addresses of a source's host may be read, and which of those get its token. */
export function admission({ registries, credentials }: Pick<Plan, 'registries' | 'credentials'>) {
  const redirects = new LRUCache<string, true>({ max: MAX_REDIRECTS_KEPT });
  // The machine's own registries are open to every sandbox, and one may share a host with a source.
  const mirrors = registryEndpoints({ ...registries, sources: [] });

  return {
    noteRedirect(from: URL, { statusCode = 0, headers: { location } }: IncomingMessage): void {
      const url = statusCode >= 300 && location && URL.parse(location, from.href);
      if (url) redirects.set(placeOf(url), true);
    },
    admit(url: URL): Admitted | undefined {
      const isRedirect = redirects.has(placeOf(url));
      // A signed address needs its query, and no token.
      if (isRedirect && url.search) return { target: url };
      const source = sourceOfDownload(url, registries.sources ?? []);
      const authorization = source && credentials[source.url]?.authorization;
      // A query can name another method or another action.
      if (authorization) return { target: new URL(url.origin + url.pathname), source, authorization };
      return source || isRedirect || mirrors.includes(endpointOf(url)) ? { target: url, source } : undefined;
    },
  };
}
