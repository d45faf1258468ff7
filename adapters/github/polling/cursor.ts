import { hash } from 'node:crypto';
import { z } from 'zod';

/** Times are epoch milliseconds by GitHub's clock. */
const cursorSchema = z.object({
  /** The next poll reports nothing from before this. */
  from: z.number(),
  /** Digests of what was reported since then. */
  reported: z.array(z.string()),
});

export type Cursor = z.infer<typeof cursorSchema>;

export const digestOf = (identity: string) => hash('sha256', identity, 'base64url').slice(0, 8);

export const writeCursor = (cursor: Cursor) => JSON.stringify(cursor);

/** A damaged cursor counts as none, so that it cannot stop polling for good. */
export function readCursor(text: string | undefined): Cursor | undefined {
  try {
    return cursorSchema.parse(JSON.parse(text ?? ''));
  } catch {
    return undefined;
  }
}
