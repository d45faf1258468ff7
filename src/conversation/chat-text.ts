import type { Redactor } from '../secrets/redactor.ts';
import { sanitise } from '../secrets/sanitise.ts';

/** Makes text from a chat fit for a model. It comes before any cut, since half a secret is no longer recognised. */
export async function cleaner(texts: string[], redactor: Redactor): Promise<(text: string) => string> {
  const distinct = [...new Set(texts)];
  const sanitised = distinct.map(sanitise);
  const whole = sanitised.join('\n');
  // A scan has a fixed cost, and nearly every thread has nothing to hide.
  const isHarmless = (await redactor.redactCertain(whole)) === whole;
  const cleaned = isHarmless ? sanitised : await Promise.all(sanitised.map((text) => redactor.redactCertain(text)));
  const byText = new Map(distinct.map((text, index) => [text, cleaned[index]]));
  return (text) => byText.get(text) ?? '';
}

/** One line of JSON within `limit`. Escapes lengthen text, so `fields` is asked for less and less until it fits. */
export function jsonLine(limit: number, fields: (characters: number) => object): string {
  for (let characters = limit; ; characters = Math.floor(characters * 0.95)) {
    const line = JSON.stringify(fields(characters));
    if (line.length <= limit || characters === 0) return line;
  }
}
