export class Echo extends Error {}

/** As in `&percnt;`. */
const LONGEST_ESCAPE = 8;

/** A sign, as an address, JSON or HTML may write it. */
function anySpelling(sign: string): string {
  const code = sign.charCodeAt(0);
  const hex = code.toString(16).padStart(2, '0');
  return `(?:\\\\?\\x${hex}|%(?:25)?${hex}|\\\\u00${hex}|&#x0{0,2}${hex};|&#0?${code};|&[a-z]{2,6};)`;
}

/** Returns the function that tells whether a text holds a secret, in either case and however its signs are escaped. */
export function echoFinder(secrets: string[]): (text: string) => boolean {
  const patterns = secrets.map((secret) => new RegExp(secret.replaceAll(/[^a-z\d]/gi, anySpelling), 'i'));
  return (text) => patterns.some((pattern) => pattern.test(text));
}

/** Passes a stream on, and fails before the first byte of a secret. For that, it stays a secret's length behind. */
export function withoutEcho(secrets: string[]) {
  const hasEcho = echoFinder(secrets);
  const longest = secrets.map((secret) => secret.replaceAll(/[^a-z\d]/gi, ' '.repeat(LONGEST_ESCAPE)));
  const heldBytes = Math.max(0, ...longest.map(({ length }) => length - 1));
  return async function* (chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    let held: Buffer = Buffer.alloc(0);
    for await (const chunk of chunks) {
      const bytes = Buffer.concat([held, chunk]);
      if (hasEcho(bytes.toString('latin1'))) throw new Echo();
      const cut = Math.max(0, bytes.length - heldBytes);
      held = bytes.subarray(cut);
      if (cut > 0) yield bytes.subarray(0, cut);
    }
    yield held;
  };
}
