import type { TokenCount } from '../../ports/model.ts';
import type { Call, Meter, Settle } from '../../ports/spend.ts';
import type { CoderSettings } from './settings.ts';
import { noTokens } from './turn.ts';

/** Holds a CLI to the spend caps. It calls its model by itself, so what is admitted is whatever lets it go on. */
export class CliMeter {
  readonly #meter: Meter | undefined;
  readonly #cost: CoderSettings['cost'];
  #admitted?: Promise<Settle | undefined>;
  #recorded: Promise<unknown> = Promise.resolve();
  /** Stands for the next call, until that is reported. */
  #last: TokenCount = { ...noTokens(), input: 2000 };

  constructor(meter: Meter | undefined, cost: CoderSettings['cost']) {
    this.#meter = meter;
    this.#cost = cost;
  }

  /** Rejects at a cap. Asked twice before one call, it charges once. */
  async admitNext(): Promise<void> {
    const estimate = this.#priced(this.#last);
    this.#admitted ??= this.#recorded.then(() => this.#meter?.admit(estimate));
    await this.#admitted;
  }

  used(tokens: TokenCount): void {
    const [admitted, call] = [this.#admitted, this.#priced(tokens)];
    this.#admitted = undefined;
    if (tokens.input > 0) this.#last = tokens;
    this.#recorded = this.#recorded.then(async () => {
      const settle = await admitted?.catch(() => undefined);
      await (settle ? settle(call) : this.#meter?.charge(call));
    });
  }

  async recorded(): Promise<void> {
    await this.#recorded;
  }

  #priced(tokens: TokenCount): Call {
    return { tokens, cost: this.#cost(tokens) ?? null };
  }
}
