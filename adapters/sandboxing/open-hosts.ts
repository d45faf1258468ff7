import { endpointOf } from './addresses.ts';
import { addressesOf } from './private-sources.ts';
import type { Registries } from './registries.ts';

const HOST_ENTRY = /^((\*\.)?[\w-]+(\.[\w-]+)*|\[[\da-f:]+\])(:\d{1,5})?$/;

/** An entry of `[sandbox] hosts`, in lower case: `name`, `name:port` or `*.domain`. */
export function parseListedHost(entry: string): string {
  const host = entry.toLowerCase();
  if (HOST_ENTRY.test(host)) return host;
  throw new Error(
    `"${entry}" in [sandbox] hosts in beavers.toml is not a host. ` +
      'Write it as example.com, example.com:8443 or *.example.com.',
  );
}

/** The `host:port` of each registry. */
export function registryEndpoints(registries: Registries): string[] {
  const { npm, pip, goProxies, goSums, cargo, maven, yarn, sources = [] } = registries;
  const addresses = [...Object.values(npm), ...pip, ...goProxies, goSums?.address, cargo?.index, maven?.address, yarn];
  addresses.push(...sources.flatMap(addressesOf));
  return [...new Set(addresses.filter((address) => address !== undefined).map(endpointOf))];
}
