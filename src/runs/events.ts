import type { Clock } from '../../ports/clock.ts';
import type { Log } from '../../ports/log.ts';
import type { Run, RunStore } from '../../ports/run.ts';
import type { Emit, RecordedEvent, RunEvent } from '../../ports/run-event.ts';
import type { Meter } from '../../ports/spend.ts';
import type { Redactor } from '../secrets/redactor.ts';
import { sanitise } from '../secrets/sanitise.ts';
import { clip } from '../text.ts';

export type Listener = (run: Run, event: RunEvent) => void;

/** What follows each run besides the record. */
export interface Watchers {
  meterFor?(run: Run): Meter;
  tracing?: { stored(batch: readonly RecordedEvent[]): void; close(): Promise<void> };
}

type EventParts = Watchers & { runs: RunStore; redactor: Redactor; clock: Clock; log: Log };

const FIELD_CHARACTERS = 8000;
// Events are stored in batches, since each write waits for the disk.
const FLUSH_MS = 250;

/** Each run's one stream of events, redacted before anything hears or stores it. */
export class RunEvents {
  readonly #parts: EventParts;
  readonly #listeners = new Set<Listener>();
  #unsaved: RecordedEvent[] = [];
  #saved: Promise<void> = Promise.resolve();

  constructor(parts: EventParts) {
    this.#parts = parts;
  }

  /** Returns the function that ends the subscription. */
  subscribe(listener: Listener): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  emitter(run: Run): Emit {
    const { redactor, clock, meterFor } = this.#parts;
    const clean = (value: unknown) =>
      typeof value === 'string' ? clip(redactor.redactNow(sanitise(value)), FIELD_CHARACTERS) : value;
    const emit = (raw: RunEvent) => {
      const event = Object.fromEntries(Object.entries(raw).map(([field, value]) => [field, clean(value)])) as RunEvent;
      if (this.#unsaved.push({ runId: run.id, at: clock.now(), event }) === 1)
        setTimeout(() => this.flush(), FLUSH_MS).unref();
      for (const listener of this.#listeners) listener(run, event);
    };
    return Object.assign(emit, { meter: meterFor?.(run) });
  }

  async close(): Promise<void> {
    await this.flush();
    await this.#parts.tracing?.close();
  }

  /** Resolves when every event so far is stored, in order. */
  flush(): Promise<void> {
    const { runs, tracing, log } = this.#parts;
    const batch = this.#unsaved;
    this.#unsaved = [];
    if (batch.length === 0) return this.#saved;
    this.#saved = this.#saved
      .then(() => runs.record(batch))
      .then(() => tracing?.stored(batch))
      .catch((error) => log.warn('Run events could not be stored', error));
    return this.#saved;
  }
}
