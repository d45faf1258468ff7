import { LRUCache } from 'lru-cache';
import type { Log } from '../../ports/log.ts';
import type { Progress } from '../../ports/message.ts';
import type { Trigger } from '../../ports/trigger.ts';
import type { Transcripts } from './transcripts.ts';

// Each write waits for the disk.
const PACE_MS = 400;

/** Writes what has changed in one message's progress, at a pace. */
class Placeholder {
  readonly #trigger: Trigger;
  readonly #transcripts: Transcripts;
  readonly #log: Log;
  readonly #written = { steps: '', draft: '' };
  #waiting: Progress | undefined;
  #timer: NodeJS.Timeout | undefined;
  #writing: Promise<void> = Promise.resolve();

  constructor(trigger: Trigger, transcripts: Transcripts, log: Log) {
    this.#trigger = trigger;
    this.#transcripts = transcripts;
    this.#log = log;
  }

  update(progress: Progress): void {
    this.#waiting = progress;
    if (!this.#timer) this.#flush();
  }

  /** Once it resolves, nothing more is written. */
  close(): Promise<void> {
    clearTimeout(this.#timer);
    return this.#writing;
  }

  #flush(): void {
    const progress = this.#waiting;
    this.#waiting = undefined;
    this.#timer = progress && setTimeout(() => this.#flush(), PACE_MS);
    if (!progress) return;
    this.#writing = this.#writing
      .then(() => this.#write(progress))
      .catch((error) => this.#log.warn('Progress was not stored', error));
  }

  async #write({ steps, draft }: Progress): Promise<void> {
    const [trigger, written] = [this.#trigger, this.#written];
    const request = trigger.messageId;
    if (JSON.stringify(steps) !== written.steps) {
      await this.#transcripts.add(trigger, { type: 'progress', request, steps });
      written.steps = JSON.stringify(steps);
    }
    if (draft === written.draft) return;
    // The first piece replaces too, since a process that was killed may have left some.
    const replace = written.draft === '' || !draft.startsWith(written.draft);
    const text = replace ? draft : draft.slice(written.draft.length);
    await this.#transcripts.add(trigger, { type: 'draft', request, text, replace });
    written.draft = draft;
  }
}

export function placeholders(transcripts: Transcripts, log: Log) {
  // Bounded, since another replica may show the message that would have closed one.
  const open = new LRUCache<string, Placeholder>({ max: 1000 });
  return {
    async update(trigger: Trigger, key: string, progress: Progress): Promise<void> {
      let placeholder = open.get(key);
      if (!placeholder) {
        await transcripts.begin(trigger);
        placeholder = new Placeholder(trigger, transcripts, log);
        open.set(key, placeholder);
      }
      placeholder.update(progress);
    },

    async close(key: string): Promise<void> {
      await open.get(key)?.close();
      open.delete(key);
    },
  };
}
