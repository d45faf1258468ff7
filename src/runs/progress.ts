import type { Log } from '../../ports/log.ts';
import type { ProgressStep } from '../../ports/message.ts';
import type { Run, RunStore, Slot } from '../../ports/run.ts';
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

const placeholderFor = (run: Run, { slot, first }: { slot: Slot; first: string }): Placeholder => ({
  ...{ run, slot, draft: '', calls: [] },
  steps: [{ text: first, done: false }],
});

// An answer that comes sooner than this costs no progress call at all.
const GATHER_MS = 150;

/** A run has a placeholder for exactly as long as its state says so, which is why none is left hanging. */
export class ProgressBoard {
  readonly #outbox: Outbox;
  readonly #runs: Pick<RunStore, 'get'>;
  readonly #log: Log;
  readonly #open = new Map<string, Placeholder>();

  constructor(outbox: Outbox, runs: Pick<RunStore, 'get'>, log: Log) {
    this.#runs = runs;
    this.#outbox = outbox;
    this.#log = log;
  }

  hear(run: Run, event: RunEvent): void {
    if (event.type === 'state') {
      this.#enter(run);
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

  /** Drops the run's placeholder, unless this state has the same one. */
  leave(runId: string, state: StateName): void {
    const current = this.#open.get(runId);
    if (current?.slot === PLACEHOLDERS[state]?.slot) return;
    clearTimeout(current?.timer);
    this.#open.delete(runId);
  }

  /** Makes sure that a reply still owed has its place in the thread, whoever is writing it, before a later one takes that. */
  reserve(run: Run): void {
    const { state } = run;
    const owed =
      PLACEHOLDERS[state.is] === ANSWER ||
      state.is === 'proposed' ||
      (state.is === 'answered' && state.slot === 'reply');
    if (owed && !this.#open.has(run.id)) this.#show(placeholderFor(run, ANSWER));
  }

  #enter(run: Run): void {
    this.leave(run.id, run.state.is);
    const wanted = PLACEHOLDERS[run.state.is];
    if (!wanted || this.#open.has(run.id)) return;
    const placeholder = placeholderFor(run, wanted);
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
    // One that only reserves the place must not draw over the progress of the replica that is at work.
    const isCurrent = async () =>
      this.#open.get(run.id) === placeholder &&
      PLACEHOLDERS[(await this.#runs.get(run.id))?.state.is ?? 'done']?.slot === slot;
    this.#outbox
      .progress(run.trigger.destination, slotKey(run, slot), { steps: [...steps], draft, stop, isCurrent })
      .catch((error) => this.#log.warn('Progress was not shown', error));
  }
}
