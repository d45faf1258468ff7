import { randomUUID } from 'node:crypto';
import type { Chat } from '../../ports/chat.ts';
import type { Clock } from '../../ports/clock.ts';
import type { Log } from '../../ports/log.ts';
import type { Run, RunStore } from '../../ports/run.ts';
import type { Inbox, Press, Trigger } from '../../ports/trigger.ts';
import { status } from '../conversation/message.ts';
import type { Outbox } from '../conversation/outbox.ts';
import type { Redactor } from '../secrets/redactor.ts';
import type { RunEvents } from './events.ts';
import type { Runner } from './runner.ts';
import { showIn } from './slots.ts';
import { decide } from './states.ts';

export interface IntakeParts {
  runs: RunStore;
  runner: Runner;
  events: RunEvents;
  outbox: Outbox;
  chat: Pick<Chat, 'whisper'>;
  redactor: Redactor;
  clock: Clock;
  log: Log;
  approvers: readonly string[];
}

export class Intake implements Inbox {
  readonly #parts: IntakeParts;

  constructor(parts: IntakeParts) {
    this.#parts = parts;
  }

  async accept(trigger: Trigger): Promise<void> {
    const { runs, redactor, clock } = this.#parts;
    const id = randomUUID();
    const text = await redactor.redactCertain(trigger.text);
    const run = await runs.create({
      id,
      trigger: { ...trigger, text },
      state: { is: 'accepted' },
      version: 0,
      createdAt: clock.now(),
    });
    if (run.id === id) await this.#admit(run);
    // A redelivery may mean that the first one failed between storing and scheduling.
    else if (run.state.is === 'accepted') await this.#parts.runner.schedule(run);
  }

  async press(press: Press): Promise<void> {
    const { runs, runner, events, chat, approvers, clock, log } = this.#parts;
    const [runId = '', digest = ''] = press.value.split(' ');
    const run = await runs.get(runId);
    const verdict = { approve: press.action === 'approve', digest, by: press.actor, at: clock.now() };
    const decided = run
      ? decide(run.state, { ...verdict, mayApprove: approvers.includes(press.actor) })
      : 'I no longer have this work order. Ask again for a new one.';
    if (!run || typeof decided === 'string') {
      // Not awaited: the press must be acknowledged at once.
      chat
        .whisper(press.destination, press.actor, String(decided))
        .catch((error) => log.warn('A notice was not shown', error));
      return;
    }
    const moved = await runner.move(run, decided);
    if (!moved) return this.press(press);
    events.emitter(moved)({ type: 'decision', digest, verdict: decided.decision.verdict, by: press.actor });
    await runner.schedule(moved);
  }

  /** Picks up whatever an earlier process left unfinished. Call it before the workers start. */
  async recover(origin: Trigger['origin']): Promise<void> {
    for (const run of await this.#parts.runs.unfinished(origin)) await this.#admit(run);
  }

  async #admit(run: Run): Promise<void> {
    const { outbox, runner, log } = this.#parts;
    if (run.state.is === 'accepted') {
      // Neither the acknowledgement nor the model waits for it, and if it fails the answer is posted in its place.
      showIn(outbox, run, 'reply', status('On it…')).catch((error) => log.warn('A placeholder was not shown', error));
    }
    await runner.schedule(run);
  }
}
