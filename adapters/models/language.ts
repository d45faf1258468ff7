import { defaultSettingsMiddleware, type LanguageModel, type LanguageModelMiddleware, wrapLanguageModel } from 'ai';
import { anthropicBreakpoints, openaiCacheKey } from './caching.ts';
import { failWhenInterrupted } from './interruption.ts';
import type { Target } from './settings.ts';

/** The SDK would ask for the model's maximum, and what is asked for counts against rate limits. */
const ANTHROPIC_MAX_OUTPUT = 16_000;

/** Loads only the provider package in use. */
export async function createLanguageModel(target: Target, fetch: typeof globalThis.fetch): Promise<LanguageModel> {
  const { modelId, apiKey, baseUrl: baseURL } = target;
  const wrap = (model: Parameters<typeof wrapLanguageModel>[0]['model'], ...middleware: LanguageModelMiddleware[]) =>
    wrapLanguageModel({ model, middleware: [...middleware, failWhenInterrupted] });

  switch (target.provider) {
    case 'anthropic': {
      const { createAnthropic } = await import('@ai-sdk/anthropic');
      const limited = defaultSettingsMiddleware({ settings: { maxOutputTokens: ANTHROPIC_MAX_OUTPUT } });
      return wrap(createAnthropic({ apiKey, baseURL, fetch })(modelId), limited, anthropicBreakpoints);
    }
    case 'openai': {
      const { createOpenAI } = await import('@ai-sdk/openai');
      const openai = createOpenAI({ apiKey, baseURL, fetch });
      // Few other servers have Responses.
      if (!target.firstParty) return wrap(openai.chat(modelId), openaiCacheKey);
      // With nothing stored, the SDK asks for encrypted reasoning and sends it back on the next turn.
      const unstored = defaultSettingsMiddleware({ settings: { providerOptions: { openai: { store: false } } } });
      return wrap(openai.responses(modelId), unstored, openaiCacheKey);
    }
    case 'openai-compatible': {
      const { createOpenAICompatible } = await import('@ai-sdk/openai-compatible');
      return wrap(createOpenAICompatible({ name: 'compatible', apiKey, baseURL, fetch, includeUsage: true })(modelId));
    }
  }
}
