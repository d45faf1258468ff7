import { BlockList, isIP } from 'node:net';
import { ALL_TRAFFIC, type SandboxNetworkOpts } from '@e2b/code-interpreter';
import type { PackageSource } from '../../ports/package-source.ts';
import { endpointOf } from '../sandboxing/addresses.ts';
import { downloadEndpoints } from '../sandboxing/download-hosts.ts';
import { parseListedHost, registryEndpoints } from '../sandboxing/open-hosts.ts';
import { addressesOf } from '../sandboxing/private-sources.ts';
import type { Registries } from '../sandboxing/registries.ts';

/** E2B's firewall closes these whatever it is told, also behind a name. They are not even asked for. */
const NOT_PUBLIC = new BlockList();
for (const [address, bits] of [
  ['0.0.0.0', 8],
  ['10.0.0.0', 8],
  ['100.64.0.0', 10],
  ['127.0.0.0', 8],
  ['169.254.0.0', 16],
  ['172.16.0.0', 12],
  ['192.168.0.0', 16],
] as const) {
  NOT_PUBLIC.addSubnet(address, bits);
}

/** E2B opens a name on ports 80 and 443, and an IPv4 address on every port. Undefined when neither will do. */
function ruleFor(entry: string): string | undefined {
  const [, host = '', port = '443'] = /^(.*?)(?::(\d+))?$/.exec(entry) ?? [];
  if (isIP(host)) return NOT_PUBLIC.check(host) ? undefined : host;
  return /^\[|(^|\.)localhost$/.test(host) || !['80', '443'].includes(port) ? undefined : host;
}

function listedRule(entry: string): string {
  const rule = ruleFor(parseListedHost(entry));
  if (rule) return rule;
  throw new Error(
    `E2B cannot open "${entry}" from [sandbox] hosts in beavers.toml: it reaches public IPv4 addresses, and public ` +
      'names on ports 80 and 443. Remove the entry, or use the local sandbox.',
  );
}

function objectionTo(source: PackageSource): string | undefined {
  if (source.tokenEnv) return `it cannot keep ${source.tokenEnv} to downloads, so the coder could publish with it`;
  if (addressesOf(source).some((address) => !ruleFor(endpointOf(address)))) {
    return 'it reaches only public IPv4 addresses, and public names on ports 80 and 443';
  }
  const isShared = source.kind !== 'npm' && source.names.length > 0;
  return isShared ? 'it cannot keep a private name from being looked up in the public index' : undefined;
}

/** E2B's firewall knows hosts, but neither methods nor paths. */
export function assertUsable(source: PackageSource): void {
  const objection = objectionTo(source);
  if (!objection) return;
  throw new Error(
    `E2B cannot use ${source.url} from [[registries]] in beavers.toml: ${objection}. ` +
      'Unset E2B_API_KEY to use the local sandbox, or remove the entry.',
  );
}

/** Returns the function that gives a new sandbox's network settings. */
export function networkPolicy(registries: Registries, hosts: string[]): () => Promise<SandboxNetworkOpts> {
  const chosen = [...hosts.map(listedRule), ...registryEndpoints(registries).flatMap((entry) => ruleFor(entry) ?? [])];
  const askIndexes = downloadEndpoints(registries);
  return async () => {
    // A download host is only an index's word, which is not enough to open every port of an address.
    const downloads = (await askIndexes()).flatMap((entry) => ruleFor(entry) ?? []).filter((rule) => !isIP(rule));
    return { allowOut: [...new Set([...chosen, ...downloads])], denyOut: [ALL_TRAFFIC], allowPublicTraffic: false };
  };
}
