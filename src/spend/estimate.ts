import type { Model } from '../../ports/model.ts';
import type { Call } from '../../ports/spend.ts';

/** In tokens. Anthropic's models are held to it, and others rarely pass it. */
export const LONGEST_REPLY = 16_000;

const CHARACTERS_PER_TOKEN = 4;
// A picture costs about 1,500 tokens, however many bytes it has.
const PICTURE = ' '.repeat(1500 * CHARACTERS_PER_TOKEN);

const withoutBytes = (_: string, part: { type?: string } | null) =>
  part?.type === 'image' || part?.type === 'file' ? PICTURE : part;

export const tokensIn = (content: unknown): number =>
  Math.ceil(JSON.stringify(content, withoutBytes).length / CHARACTERS_PER_TOKEN);

/** As if nothing were cached. */
export function estimate(model: Model, input: number, output = 0): Call {
  const tokens = { input, cacheRead: 0, cacheWrite: 0, output };
  return { tokens, cost: model.cost(tokens) ?? null };
}
