import type { Redactor } from '../secrets/redactor.ts';
import { oneLine } from '../secrets/sanitise.ts';
import { credentialIn, Refusal } from './screen.ts';

export class HoldsCredential extends Refusal {}

/** A line as it is compared: no bullet, and no stray spaces. */
export const bare = (line: string): string =>
  oneLine(line)
    .normalize()
    .replace(/^[-*+] /, '');

export async function screenFact(text: string, redactor: Redactor): Promise<void> {
  const kind = await credentialIn(text, redactor);
  if (kind) throw new HoldsCredential(`It holds ${kind}, and memory keeps no credentials.`);
}
