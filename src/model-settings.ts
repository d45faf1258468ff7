import type { Policy } from './policy.ts';
import type { Environment } from './setup/environment.ts';
import { nearest } from './setup/nearest.ts';

export type ModelSetting = 'BEAVERS_MODEL' | 'BEAVERS_CODER_MODEL' | 'BEAVERS_CURATOR_MODEL';

const PROVIDERS = ['anthropic', 'openai', 'openai-compatible'] as const;
export const DEFAULT_MODELS = { ANTHROPIC_API_KEY: 'anthropic/claude-sonnet-4-6', OPENAI_API_KEY: 'openai/gpt-5.4' };

function modelMeant(name: string): string {
  const [model = '', prefix = ''] = name.split(/[/:]/, 2).reverse();
  const guess = nearest(prefix, PROVIDERS);
  const provider = guess?.close ? guess.name : /^claude/i.test(model) ? 'anthropic' : /^gpt/i.test(model) && 'openai';
  return provider && model ? `Did you mean ${provider}/${model}? ` : '';
}

/** Which model plays this part, whose server it is on, and its key and price. */
export function modelSettings(wanted: ModelSetting, environment: Environment, policy: Policy) {
  const setting = environment.has(wanted) ? wanted : 'BEAVERS_MODEL';
  const byKey = Object.entries(DEFAULT_MODELS).find(([key]) => environment.has(key))?.[1];
  const name = environment.optional(setting) ?? byKey;
  if (!name) {
    throw new Error(
      `No model is set. Set ANTHROPIC_API_KEY or OPENAI_API_KEY, and choose one with BEAVERS_MODEL, ${environment.whereToSet}. Or run: beavers init`,
    );
  }
  const prefix = /^([^/]+)\/./.exec(name)?.[1]?.toLowerCase();
  const known = PROVIDERS.find((provider) => provider === prefix);
  // Any other prefix, such as ollama, names a compatible server, but only if there is an address for one.
  const provider = known ?? (prefix && environment.has('OPENAI_BASE_URL') ? 'openai-compatible' : undefined);
  if (!provider) {
    throw new Error(
      `${setting} is "${name}". ${modelMeant(name)}Write provider/model, with one of ${PROVIDERS.join(', ')}. The last needs OPENAI_BASE_URL.`,
    );
  }
  const family = provider === 'anthropic' ? 'ANTHROPIC' : 'OPENAI';
  const baseUrl = environment.url(`${family}_BASE_URL`);
  // Codex can use a saved login instead.
  const forCodex = wanted === 'BEAVERS_CODER_MODEL' && policy.coder === 'codex';
  const keyless = family === 'OPENAI' && (forCodex || baseUrl !== undefined || provider === 'openai-compatible');
  const apiKey = keyless
    ? environment.optional('OPENAI_API_KEY')
    : environment.variable(`${family}_API_KEY`, `${name} needs it`);
  const listed = policy.prices[name];
  const price = listed && {
    input: listed.input,
    output: listed.output,
    cacheRead: listed.cache_read,
    cacheWrite: listed.cache_write,
  };
  return { name, setting, provider, apiKey, baseUrl, price };
}
