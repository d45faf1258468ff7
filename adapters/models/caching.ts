import { createHash } from 'node:crypto';
import type { LanguageModelMiddleware } from 'ai';

/** Anthropic caches only up to a marked block, in the order tools, system, messages. */
export const anthropicBreakpoints: LanguageModelMiddleware = {
  async transformParams({ params }) {
    const { prompt, tools, toolChoice } = params;
    const firstMessage = prompt.findIndex((message) => message.role !== 'system');
    const previousEnd = prompt.findLastIndex((message) => message.role === 'assistant') - 1;
    // The previous turn's end is marked again because a turn of many calls puts it beyond the 20-block lookback.
    // Forbidding tools voids the cached messages and ends a run, so nothing would read a write paid for then.
    const moving = toolChoice?.type === 'none' && tools?.length ? [] : [previousEnd, prompt.length - 1];
    const marked = [firstMessage - 1, ...moving];
    const lastTool = firstMessage === 0 ? tools?.at(-1) : undefined;
    return {
      ...params,
      prompt: prompt.map((message, at) => (marked.includes(at) ? withBreakpoint(message) : message)),
      tools: tools?.map((tool) => (tool === lastTool && tool.type === 'function' ? withBreakpoint(tool) : tool)),
    };
  },
};

function withBreakpoint<T extends { providerOptions?: Record<string, object> }>(part: T): T {
  const anthropic = { ...part.providerOptions?.anthropic, cacheControl: { type: 'ephemeral' } };
  return { ...part, providerOptions: { ...part.providerOptions, anthropic } };
}

/**
 * OpenAI caches by itself, and routes calls with the same key to the same cache. The tools tell one kind of agent
 * from another; the instructions are left out because their end changes whenever memory does.
 */
export const openaiCacheKey: LanguageModelMiddleware = {
  async transformParams({ params }) {
    const toolNames = (params.tools ?? []).map((tool) => tool.name).join();
    const promptCacheKey = `beavers-${createHash('sha256').update(toolNames).digest('hex').slice(0, 16)}`;
    const openai = { promptCacheKey, ...params.providerOptions?.openai };
    return { ...params, providerOptions: { ...params.providerOptions, openai } };
  },
};
