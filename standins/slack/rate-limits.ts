export interface Limit {
  perMinute: number;
  /** How many calls pass at once after a quiet spell. */
  burst: number;
  perChannel?: boolean;
}

export const TIER_2: Limit = { perMinute: 20, burst: 20 };
export const TIER_3: Limit = { perMinute: 50, burst: 50 };
export const TIER_4: Limit = { perMinute: 100, burst: 100 };
/** Slack gives no size for the burst of posts that it tolerates. */
export const POSTING: Limit = { perMinute: 60, burst: 10, perChannel: true };

/** One token bucket per key. */
export class RateLimiter {
  readonly #buckets = new Map<string, { tokens: number; at: number }>();

  /** Takes one call from the bucket, or says how many whole seconds to wait. */
  take(key: string, { perMinute, burst }: Limit): number | undefined {
    const now = performance.now();
    const bucket = this.#buckets.get(key) ?? { tokens: burst, at: now };
    const tokens = Math.min(burst, bucket.tokens + ((now - bucket.at) * perMinute) / 60_000);
    if (tokens < 1) return Math.ceil(((1 - tokens) * 60) / perMinute);
    this.#buckets.set(key, { tokens: tokens - 1, at: now });
    return undefined;
  }
}
