import type { MatchLogic, ModelInfo } from '@pydantic/genai-prices';
import type { Model } from '../../ports/model.ts';
import type { Price, Target } from './settings.ts';

/** Anyone can host these, at any price. */
const OPEN_WEIGHTS = /^gpt-oss/;
const SNAPSHOT = /-(latest|\d{8}|\d{4}-\d\d-\d\d)$/;

export async function createCost(target: Target): Promise<Model['cost']> {
  return target.price ? atPrice(target.price) : atListPrice(target);
}

function atPrice({ input, output, cacheRead = input, cacheWrite = input }: Price): Model['cost'] {
  return (tokens) => {
    const uncached = Math.max(0, tokens.input - tokens.cacheRead - tokens.cacheWrite);
    return (
      (uncached * input + tokens.cacheRead * cacheRead + tokens.cacheWrite * cacheWrite + tokens.output * output) / 1e6
    );
  };
}

async function atListPrice({ provider, modelId, baseUrl, firstParty }: Target): Promise<Model['cost']> {
  const { calcPrice, findProvider } = await import('@pydantic/genai-prices');
  const host = firstParty ? provider.replace('-compatible', '') : findProvider({ providerApiUrl: baseUrl })?.id;
  // An unknown server may be a gateway to Anthropic or OpenAI, but not if it was declared merely compatible.
  const providerId = host ?? (provider === 'openai-compatible' ? undefined : provider);
  const listed = providerId ? calcPrice({}, modelId, { providerId }) : null;
  if (!listed || Object.keys(listed.model_price).length === 0) return () => undefined;
  if (!host && !isExactly(listed.model, modelId)) return () => undefined;

  return ({ input, cacheRead, cacheWrite, output }) => {
    const usage = {
      // The library throws on a server whose counts do not add up.
      input_tokens: Math.max(input, cacheRead + cacheWrite),
      cache_read_tokens: cacheRead,
      cache_write_tokens: cacheWrite,
      output_tokens: output,
    };
    return calcPrice(usage, modelId, { providerId })?.total_price;
  };
}

/** The price list matches by prefix, which would take a local `claude-3-haiku-distill` for the real thing. */
function isExactly(model: ModelInfo, modelId: string): boolean {
  const names = [model.id, ...exactNames(model.match)].map((name) => name.replace(SNAPSHOT, ''));
  return !OPEN_WEIGHTS.test(model.id) && names.includes(modelId.replace(SNAPSHOT, ''));
}

function exactNames(match: MatchLogic): string[] {
  if ('or' in match) return match.or.flatMap(exactNames);
  return 'equals' in match ? [match.equals] : [];
}
