import { type RequestListener, request } from 'node:http';
import { isIP } from 'node:net';
import { pipeline } from 'node:stream';
import { refusal } from './replies.ts';

export interface Network {
  allowOut?: string[];
  denyOut?: string[];
  allowPublicTraffic?: boolean;
}

const ALL_TRAFFIC = '0.0.0.0/0';

const isAddress = (entry: string) => isIP(entry.split('/')[0] ?? '') !== 0;

export function validateNetwork({ allowOut = [], denyOut = [] }: Network): void {
  const deniedName = denyOut.find((entry) => !isAddress(entry));
  if (deniedName) throw refusal(400, `invalid denied CIDR ${deniedName}`);
  if (!allowOut.every(isAddress) && !denyOut.includes(ALL_TRAFFIC)) {
    throw refusal(400, "Allowed domains need 'ALL_TRAFFIC' in deny out.");
  }
}

/** Passes a machine's plain HTTP to the site that it names, if its settings allow that. There is no other way out. */
export function firewall({ allowOut = [], denyOut = [] }: Network, sites: Record<string, string>): RequestListener {
  const allows = (host: string) =>
    !denyOut.includes(ALL_TRAFFIC) ||
    allowOut.some(
      (entry) => [host, '*', ALL_TRAFFIC].includes(entry) || (entry.startsWith('*.') && host.endsWith(entry.slice(1))),
    );
  return (incoming, outgoing) => {
    const { method, headers, url: path } = incoming;
    const host = headers.host ?? '';
    const site = Object.hasOwn(sites, host) && allows(host) && sites[host];
    if (!site) return void outgoing.destroy();
    const onward = request(site, { method, headers, path, agent: false }, (reply) =>
      pipeline(reply, outgoing.writeHead(reply.statusCode ?? 502, reply.headers), () => {}),
    );
    incoming.pipe(onward.on('error', () => outgoing.destroy()));
  };
}
