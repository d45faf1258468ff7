import pLimit from 'p-limit';
import type { PollEvents } from '../../../ports/forge-events.ts';
import { HOUR_MS } from '../../durations.ts';
import { messageOf } from '../../text.ts';
import { storeWork } from './hearing.ts';
import type { JobParts } from './parts.ts';
import { kindsFor, type Subscription } from './subscriptions.ts';

const AT_ONCE = 4;
/** GitHub never repeats a webhook that was missed, so polling goes on beside them, this many times slower. */
const BESIDE_WEBHOOKS = { slower: 10, forMs: HOUR_MS };

interface Place {
  since: number;
  cursor?: string;
}

interface Pace {
  polledAt: number;
  webhookAt: number;
  /** The end of a rate limit, or never while a poll is under way. */
  notBefore: number;
  problem?: string;
}

/** Asks each repository for what has happened, at its own pace, so that one that is slow or broken holds up no other. */
export class Polling {
  readonly #parts: JobParts;
  readonly #poll: PollEvents;
  readonly #startedAt: number;
  readonly #paces: Map<Subscription, Pace>;
  readonly #slots = pLimit(AT_ONCE);

  constructor(parts: JobParts, poll: PollEvents) {
    this.#parts = parts;
    this.#poll = poll;
    this.#startedAt = parts.clock.now();
    this.#paces = new Map(parts.subscriptions.all.map((each) => [each, { polledAt: 0, webhookAt: 0, notBefore: 0 }]));
  }

  heardWebhook(repo: string): void {
    const subscription = this.#parts.subscriptions.of(repo);
    const pace = subscription && this.#paces.get(subscription);
    if (pace) pace.webhookAt = this.#parts.clock.now();
  }

  tick(): void {
    const now = this.#parts.clock.now();
    for (const [subscription, pace] of this.#paces) {
      const slower = now - pace.webhookAt < BESIDE_WEBHOOKS.forMs ? BESIDE_WEBHOOKS.slower : 1;
      const dueAt = pace.polledAt + this.#parts.policy.unattended.poll_seconds * 1000 * slower;
      if (now < Math.max(dueAt, pace.notBefore)) continue;
      Object.assign(pace, { polledAt: now, notBefore: Number.POSITIVE_INFINITY });
      void this.#slots(() => this.#attempt(subscription, pace));
    }
  }

  async #attempt(subscription: Subscription, pace: Pace): Promise<void> {
    const { clock, log } = this.#parts;
    try {
      await this.#catchUp(subscription);
      Object.assign(pace, { notBefore: 0, problem: undefined });
    } catch (error) {
      const problem = messageOf(error);
      if (problem !== pace.problem) log.warn(`${subscription.repo} could not be polled`, error);
      const { retryAfterMs = 0 } = error as { retryAfterMs?: number };
      Object.assign(pace, { notBefore: clock.now() + retryAfterMs, problem });
    }
  }

  async #catchUp(subscription: Subscription): Promise<void> {
    const { ledger } = this.#parts;
    const { repo } = subscription;
    const key = `poll:${repo.toLowerCase()}`;
    const stored = await ledger.get<Place>(key);
    const { since, cursor }: Place = stored ?? { since: this.#startedAt };
    // Kept at once, so that a restart before the first poll has succeeded loses nothing.
    if (!stored) await ledger.set(key, { since });
    const found = await this.#poll({ repo, kinds: kindsFor(subscription), cursor, since });
    await storeWork(this.#parts, found.events);
    await ledger.set(key, { since, cursor: found.cursor });
  }
}
