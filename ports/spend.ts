import type { TokenCount } from './model.ts';

/** One model call. `cost` is in US dollars, and null when the price is unknown. */
export interface Call {
  tokens: TokenCount;
  cost: number | null;
}

/** Replaces a call's estimate with what it really used. Never rejects. */
export type Settle = (actual: Call) => Promise<void>;

/** The longest reply to expect, for which other calls leave room. Whoever gives one must settle, however the call ends. */
export interface Reply {
  longest: Call;
  /** Ends a wait for room. */
  signal: AbortSignal;
}

/** A run's way to the spend caps. */
export interface Meter {
  /** Charges the estimate before the call, so that a crash leaves it paid for. At a cap it rejects, with words for a person. */
  admit(estimate: Call, reply?: Reply): Promise<Settle>;
  /** For a call that was made without asking. Never rejects. */
  charge(actual: Call): Promise<void>;
}

/** Tokens are counted only where there is no price. */
export interface Spent {
  microdollars: number;
  tokens: number;
}

export interface SpendStore {
  /** Adds to all the accounts in one step, and returns their new totals. */
  add(accounts: readonly string[], amount: Spent): Promise<Map<string, Spent>>;
}
