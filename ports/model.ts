import type { LanguageModel } from 'ai';
import type { SettingCheck } from './check.ts';

export interface TokenCount {
  /** All input tokens, the cached ones included. */
  input: number;
  cacheRead: number;
  cacheWrite: number;
  output: number;
}

export interface Model {
  /** `provider/model`. */
  name: string;
  /** Already set up for its provider's prompt caching. */
  language: LanguageModel;
  /** US dollars for one call, or undefined when the price is unknown. */
  cost(tokens: TokenCount): number | undefined;
  /** Asks the provider whether it accepts the key and knows the model. Spends no tokens. */
  check(): Promise<SettingCheck>;
  /** What a failed call means to a person, and what to do about it. */
  explain(error: unknown): { message: string; retryable: boolean; retryAfterMs?: number };
}
