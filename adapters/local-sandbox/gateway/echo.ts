export class Echo extends Error {}

/** Passes a stream on, and fails before the first byte of a secret. For that, it stays a secret's length behind. */
export function withoutEcho(secrets: string[]) {
  const heldBytes = Math.max(0, ...secrets.map(({ length }) => length - 1));
  return async function* (chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    let held: Buffer = Buffer.alloc(0);
    for await (const chunk of chunks) {
      const bytes = Buffer.concat([held, chunk]);
      if (secrets.some((secret) => bytes.includes(secret))) throw new Echo();
      const cut = Math.max(0, bytes.length - heldBytes);
      held = bytes.subarray(cut);
      if (cut > 0) yield bytes.subarray(0, cut);
    }
    yield held;
  };
}
