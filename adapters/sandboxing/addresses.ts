/** A web address without its user, password or query. Anything else gives undefined. */
export function withoutCredentials(address: string | undefined): string | undefined {
  const url = URL.parse(address ?? '');
  return url && /^https?:$/.test(url.protocol) ? url.origin + url.pathname : undefined;
}

/** The `host:port` that a client connects to for a web address. */
export function endpointOf(address: string | URL): string {
  const { hostname, port, protocol } = new URL(address);
  return `${hostname}:${port || (protocol === 'https:' ? 443 : 80)}`;
}
