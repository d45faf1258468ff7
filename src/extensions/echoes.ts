import { unescape as percentDecoded } from 'node:querystring';
import { domainToASCII } from 'node:url';
import { sanitise } from '../secrets/sanitise.ts';

const ADDRESS = /https?:\/\/[^\s<>"'`|()[\]\\]*[^\s<>"'`|()[\]\\.,;:!?]/g;
const NAME = /[\p{L}\p{M}\p{N}.-]+/gu;

const lettersOf = (text: string) => text.toLowerCase().replace(/[^a-z\d]/g, '');

export function leavesOf(value: unknown): string[] {
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(leavesOf) : [String(value)];
}

/**
 * Tells a server's own addresses from the model's. A server may complete, re-encode or join what it was given, or hand it
 * back in a later call, so whole addresses are not compared: any on a host that the model has sent counts as an echo.
 */
export class Echoes {
  readonly #hosts = new Set<string>();
  #letters = '';

  sent(input: unknown): void {
    const plain = (text: string) => sanitise(percentDecoded(percentDecoded(text)));
    const values = plain(leavesOf(input).join(' '));
    this.#letters += lettersOf(values);
    for (const name of `${values} ${plain(JSON.stringify(input))}`.match(NAME) ?? []) {
      const host = domainToASCII(name.replace(/^\.+|\.+$/g, ''));
      if (host.includes('.')) this.#hosts.add(host);
    }
  }

  /** The addresses in a result that are the server's own. */
  ownAddressesIn(result: string): string[] {
    return (result.match(ADDRESS) ?? []).filter((address) => {
      const host = URL.parse(address)?.hostname.replace(/\.$/, '');
      if (!host || this.#letters.includes(lettersOf(host))) return false;
      return ![...this.#hosts].some((sent) => `.${host}`.endsWith(`.${sent}`));
    });
  }
}
