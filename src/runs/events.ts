import type { Clock } from '../../ports/clock.ts';
import type { Log } from '../../ports/log.ts';
import type { Run, RunStore } from '../../ports/run.ts';
import type { Emit, RecordedEvent, RunEvent } from '../../ports/run-event.ts';
import { clip } from '../reading/bounded.ts';
import type { Redactor } from '../secrets/redactor.ts';
import { sanitise } from '../secrets/sanitise.ts';

export type Listener = (run: Run, event: RunEvent) => void;

/** What follows each run besides the record. */
export type Watchers = {};

const FIELD_CHARACTERS = 8000;
// Events are stored in batches, since each write waits for the disk.
const FLUSH_MS = 250;

/** Each run's one stream of events, redacted before anything hears or stores it. */
export class RunEvents {
  readonly #parts: { runs: RunStore; redactor: Redactor; clock: Clock; log: Log };
  readonly #listeners = new Set<Listener>();
  #unsaved: RecordedEvent[] = [];

  constructor(parts: { runs: RunStore; redactor: Redactor; clock: Clock; log: Log }) {
    this.#parts = parts;
  }

  /** Returns the function that ends the subscription. */
  subscribe(listener: Listener): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  emitter(run: Run): Emit {
    const { redactor, clock } = this.#parts;
    const clean = (value: unknown) =>
      typeof value === 'string' ? clip(redactor.redactNow(sanitise(value)), FIELD_CHARACTERS) : value;
    return (raw) => {
      const event = Object.fromEntries(Object.entries(raw).map(([field, value]) => [field, clean(value)])) as RunEvent;
      if (this.#unsaved.push({ runId: run.id, at: clock.now(), event }) === 1)
        setTimeout(() => this.flush(), FLUSH_MS).unref();
      for (const listener of this.#listeners) listener(run, event);
    };
  }

  close(): Promise<void> {
    return this.flush();
  }

  async flush(): Promise<void> {
    const batch = this.#unsaved;
    this.#unsaved = [];
    if (batch.length === 0) return;
    await this.#parts.runs
      .record(batch)
      .catch((error) => this.#parts.log.warn('Run events could not be stored', error));
  }
}
