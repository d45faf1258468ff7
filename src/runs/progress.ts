import type { Log } from '../../ports/log.ts';
import type { ProgressStep } from '../../ports/message.ts';
import type { Run, Slot } from '../../ports/run.ts';
import type { RunEvent } from '../../ports/run-event.ts';
import type { Outbox } from '../conversation/outbox.ts';
import { slotKey } from './slots.ts';
import type { StateName } from './states.ts';
import { describeCall } from './step-names.ts';

interface Placeholder {
  run: Run;
  slot: Slot;
  steps: ProgressStep[];
  draft: string;
  /** The calls of the turn under way, which share one step. */
  calls: string[];
  timer?: NodeJS.Timeout;
}

const ANSWER = { slot: 'reply', first: 'On it' } as const;
const CHANGE = { slot: 'receipt', first: 'Waiting for a sandbox' } as const;
const PLACEHOLDERS: Partial<Record<StateName, { slot: Slot; first: string }>> = {
  accepted: ANSWER,
  answering: ANSWER,
  approved: CHANGE,
  coding: CHANGE,
  checking: CHANGE,
  repairing: CHANGE,
  publishing: { slot: 'receipt', first: 'Publishing' },
  reviewing: { slot: 'review', first: 'Reviewing the result' },
};

// An answer that comes sooner than this costs no progress call at all.
const GATHER_MS = 150;

/** A run has a placeholder for exactly as long as its state says so, which is why none is left hanging. */
export class ProgressBoard {
  readonly #outbox: Outbox;
  readonly #log: Log;
  readonly #open = new Map<string, Placeholder>();

  constructor(outbox: Outbox, log: Log) {
    this.#outbox = outbox;
    this.#log = log;
  }

  hear(run: Run, event: RunEvent): void {
    if (event.type === 'state') {
      this.#enter(run, run.state.is);
      return;
    }
    const placeholder = this.#open.get(run.id);
    if (!placeholder) return;
    if (event.type === 'turn') placeholder.calls = [];
    if (event.type === 'step') this.#step(placeholder, event.text);
    // The coder's commands are its own words, and the coder never talks to a person.
    if (event.type === 'tool-start' && placeholder.slot !== 'receipt') {
      const { calls, steps } = placeholder;
      if (calls.push(describeCall(event.name, event.input)) > 1) steps.pop();
      this.#step(
        placeholder,
        calls.slice(0, 2).join('; ') + (calls.length > 2 ? `; and ${calls.length - 2} more` : ''),
      );
    }
  }

  /** The answer so far. It bypasses the event stream, which could not redact a secret that arrives in pieces. */
  draft(run: Run, text: string): void {
    const placeholder = this.#open.get(run.id);
    if (!placeholder) return;
    placeholder.draft = text;
    this.#showSoon(placeholder);
  }

  #enter(run: Run, state: StateName): void {
    const wanted = PLACEHOLDERS[state];
    const current = this.#open.get(run.id);
    if (current?.slot === wanted?.slot) return;
    clearTimeout(current?.timer);
    this.#open.delete(run.id);
    if (!wanted) return;
    const placeholder: Placeholder = {
      run,
      slot: wanted.slot,
      steps: [{ text: wanted.first, done: false }],
      draft: '',
      calls: [],
    };
    this.#open.set(run.id, placeholder);
    this.#show(placeholder);
  }

  #step(placeholder: Placeholder, text: string): void {
    placeholder.steps = [...placeholder.steps.map((step) => ({ ...step, done: true })), { text, done: false }];
    this.#showSoon(placeholder);
  }

  #showSoon(placeholder: Placeholder): void {
    placeholder.timer ??= setTimeout(() => this.#show(placeholder), GATHER_MS);
  }

  /** Nothing waits for it, and if it fails the final message is posted in its place. */
  #show(placeholder: Placeholder): void {
    const { run, slot, steps, draft } = placeholder;
    placeholder.timer = undefined;
    const stop = { label: 'Stop', action: 'stop', value: run.id, style: 'danger' } as const;
    this.#outbox
      .progress(run.trigger.destination, slotKey(run, slot), { steps: [...steps], draft, stop })
      .catch((error) => this.#log.warn('Progress was not shown', error));
  }
}
