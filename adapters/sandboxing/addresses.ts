const LONG_WORD = /[\w-]{16,}/g;
const CHANGE_OF_KIND = /[a-z](?=[A-Z])|[A-Za-z](?=\d)|\d(?=[A-Za-z])/g;

/** Names change between letters, capitals and digits a few times. Random text does so at almost every other character. */
const looksRandom = (word: string) => (word.match(CHANGE_OF_KIND) ?? []).length >= word.length / 4;

/**
 * A web address without its user, password or query, or a token in its path. Anything else gives undefined.
 * It keeps its host, so that a download fails there and does not turn to a public registry.
 */
export function withoutCredentials(address: string | undefined): string | undefined {
  const url = URL.parse(address ?? '');
  if (!url || !/^https?:$/.test(url.protocol)) return undefined;
  return url.origin + url.pathname.replace(LONG_WORD, (word) => (looksRandom(word) ? 'token-withheld' : word));
}

/** The `host:port` that a client connects to for a web address. */
export function endpointOf(address: string | URL): string {
  const { hostname, port, protocol } = new URL(address);
  return `${hostname}:${port || (protocol === 'https:' ? 443 : 80)}`;
}
