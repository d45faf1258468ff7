import { BlockList, isIP } from 'node:net';
import { learnDownloadHosts } from '../sandboxing/download-hosts.ts';
import { parseListedHost, registryEndpoints } from '../sandboxing/open-hosts.ts';
import { addressesOfHost } from './lookups.ts';
import type { Plan } from './protocol.ts';

/** sandbox-runtime adds link-local and cloud metadata addresses, and nothing here reopens those for a name. */
export const PRIVATE_RANGES = [
  '10.0.0.0/8',
  '100.64.0.0/10',
  '127.0.0.0/8',
  '172.16.0.0/12',
  '192.168.0.0/16',
  '::1/128',
  'fc00::/7',
];

const LOOPBACK_ENTRY = /^(localhost|127\.0\.0\.1)(?::(\d+))?$/;

const familyOf = (address: string) => (isIP(address) === 6 ? 'ipv6' : 'ipv4');
const bracketed = (host: string) => (isIP(host) === 6 ? `[${host}]` : host);

const privateAddresses = new BlockList();
for (const [address = '', bits] of PRIVATE_RANGES.map((range) => range.split('/'))) {
  privateAddresses.addSubnet(address, Number(bits), familyOf(address));
}

/** Each private `address:port` that a name leads to. */
export async function privateEndpointsOf(host: string, port: number | undefined): Promise<string[]> {
  return (await addressesOfHost(host).catch(() => []))
    .filter(({ address }) => privateAddresses.check(address, familyOf(address)))
    .map(({ address }) => `${bracketed(address)}:${port}`);
}

/**
 * Decides which connections the proxy makes. The machine's owner chose the registries and the listed hosts, so those
 * may be private: `openPrivate` is told each such `address:port`. A download host is only an index's word, and may not.
 */
export function networkPolicy(plan: Pick<Plan, 'registries' | 'hosts'>, openPrivate: (endpoint: string) => void) {
  const listed = plan.hosts.map(parseListedHost);
  const chosen = new Set([...listed, ...registryEndpoints(plan.registries)]);
  const opened = new Set<string>();
  const isDownloadHost = learnDownloadHosts(plan.registries);

  async function openPrivateAddresses(host: string, port: number | undefined) {
    for (const endpoint of await privateEndpointsOf(host, port)) {
      if (opened.has(endpoint)) continue;
      opened.add(endpoint);
      openPrivate(endpoint);
    }
  }

  return {
    wildcards: listed.filter((host) => host.startsWith('*.')),
    loopback: [...chosen].flatMap((entry) => {
      const [, host, port] = LOOPBACK_ENTRY.exec(entry) ?? [];
      return host ? { host, port: port ? Number(port) : undefined } : [];
    }),
    async allows({ host, port }: { host: string; port: number | undefined }): Promise<boolean> {
      const name = bracketed(host.toLowerCase());
      if (chosen.has(name) || chosen.has(`${name}:${port}`)) {
        await openPrivateAddresses(host, port);
        return true;
      }
      // The proxy checks what a name resolves to, but takes an allowed address or `localhost` on trust.
      if (isIP(host) || /^\[|(^|\.)localhost\.?$/.test(name)) return false;
      return isDownloadHost(`${name}:${port}`);
    },
  };
}
