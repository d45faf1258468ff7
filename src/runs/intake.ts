import { randomUUID } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { Chat } from '../../ports/chat.ts';
import type { Clock } from '../../ports/clock.ts';
import type { Log } from '../../ports/log.ts';
import type { Run, RunState, RunStore } from '../../ports/run.ts';
import type { Inbox, Press, Trigger } from '../../ports/trigger.ts';
import { line } from '../conversation/message.ts';
import type { Policy } from '../policy.ts';
import type { Redactor } from '../secrets/redactor.ts';
import { type Controls, TOO_LATE } from './controls.ts';
import type { RunEvents } from './events.ts';
import type { Runner } from './runner.ts';

export interface IntakeParts {
  runs: RunStore;
  runner: Runner;
  controls: Controls;
  events: RunEvents;
  chat: Pick<Chat, 'markWaiting'>;
  redactor: Redactor;
  clock: Clock;
  log: Log;
  concurrency: number;
  policy: Pick<Policy, 'limits' | 'access'>;
}

const HOUR_MS = 3_600_000;
const REQUEST_CHARACTERS = 100_000;
const RECENT = { withinMs: 24 * HOUR_MS, limit: 500 };
const STEERABLE: RunState['is'][] = ['accepted', 'answering', 'reviewing'];

const says = ({ text }: Trigger, words: RegExp) => words.test(text.replace(/[\s.!?]{1,10}$/, ''));
const STOP = /^(please )?(stop|cancel)(,? please)?$/i;
const HELP = /^help$/i;

type Admission = Pick<Run, 'state' | 'admitted'> & { lane?: string };
const turnAway = (text: string): Admission => ({
  admitted: false,
  state: { is: 'closing', messages: { reply: { blocks: [line(text)] } } },
});

/** Decides what each message is, and stores it as a run. Even a "stop" is stored, so that its redelivery does nothing. */
export class Intake implements Inbox {
  readonly #parts: IntakeParts;
  readonly #inOrder = pLimit(1);
  #lastInstant = 0;

  constructor(parts: IntakeParts) {
    this.#parts = parts;
  }

  accept(trigger: Trigger): Promise<void> {
    const { runs, runner, redactor, policy } = this.#parts;
    return this.#inOrder(async () => {
      // In a burst, this lets the first requests reach the model while the rest are stored.
      await setImmediate();
      // Not even a refusal, which two bots could trade for ever.
      if (trigger.automated && !policy.access.bots.includes(trigger.actor)) return;
      const earlier = await runs.find(trigger);
      // A redelivery may mean that the first one failed between storing and scheduling.
      if (earlier) return earlier.version === 0 ? runner.schedule(earlier) : undefined;

      const { lane = trigger.lane, ...admission } = await this.#admission(trigger);
      const text = await redactor.redactCertain(trigger.text.slice(0, REQUEST_CHARACTERS));
      const run = {
        ...admission,
        id: randomUUID(),
        trigger: { ...trigger, text, lane },
        version: 0,
        createdAt: this.#nextInstant(),
      };
      if (await runs.create(run)) await this.#begin(run);
    });
  }

  async overhear(trigger: Trigger, isFollowUp: () => Promise<boolean>): Promise<void> {
    const { runs, controls } = this.#parts;
    const meant = says(trigger, STOP)
      ? (await controls.stoppableBy(trigger)).length > 0
      : (await runs.hasAsked(trigger)) && (await isFollowUp());
    if (meant) await this.accept(trigger);
  }

  withdraw(request: Pick<Trigger, 'origin' | 'key'>): Promise<void> {
    return this.#inOrder(async () => {
      await this.#parts.controls.stop(await this.#parts.runs.find(request));
    });
  }

  press(press: Press): Promise<void> {
    return this.#parts.controls.press(press);
  }

  recent(origin: Trigger['origin']): Promise<Trigger[]> {
    return this.#parts.runs.recent(origin, this.#parts.clock.now() - RECENT.withinMs, RECENT.limit);
  }

  /** Picks up whatever an earlier process left unfinished. Call it before the workers start. */
  async recover(origin: Trigger['origin']): Promise<void> {
    for (const run of await this.#parts.runs.unfinished(origin)) await this.#begin(run);
  }

  /** Never the same twice, so that the times of runs also give their order. */
  #nextInstant(): number {
    this.#lastInstant = Math.max(this.#parts.clock.now(), this.#lastInstant + 1);
    return this.#lastInstant;
  }

  async #admission(trigger: Trigger): Promise<Admission> {
    if (says(trigger, STOP)) return this.#stop(trigger);
    const refusal = await this.#overLimit(trigger);
    if (refusal) return turnAway(refusal);
    if (says(trigger, HELP)) return { admitted: true, state: { is: 'helping' } };

    const { actor, destination, rich } = trigger;
    // Files reach a model only at the start of a run, so a message with any gets a run of its own.
    const beside = rich ? [] : await this.#parts.runs.unfinishedBeside(trigger);
    const steered = beside.find(
      (run) =>
        STEERABLE.includes(run.state.is) &&
        run.trigger.actor === actor &&
        run.trigger.destination.thread === destination.thread,
    );
    return steered
      ? { admitted: true, state: { is: 'steering' }, lane: steered.trigger.lane }
      : { admitted: true, state: { is: 'accepted' } };
  }

  async #stop(trigger: Trigger): Promise<Admission> {
    const { controls } = this.#parts;
    const inTime: boolean[] = [];
    for (const run of await controls.stoppableBy(trigger)) inTime.push(await controls.stop(run, trigger.actor));
    if (inTime.length === 0) return turnAway('Nothing that you can stop is running here.');
    return inTime.includes(false) ? turnAway(TOO_LATE) : { admitted: false, state: { is: 'done' } };
  }

  async #overLimit({ origin, actor, text }: Trigger): Promise<string | undefined> {
    const { runs, clock, policy, concurrency } = this.#parts;
    const { requests_per_hour: perHour, waiting } = policy.limits;
    if (text.length > REQUEST_CHARACTERS)
      return `This request is longer than ${REQUEST_CHARACTERS} characters. Please shorten it.`;
    // A terminal has no queue to fill, and its user owns the settings.
    if (origin === 'terminal') return undefined;
    if ((await runs.countAdmitted(actor, clock.now() - HOUR_MS)) >= perHour) {
      return `You have reached the limit of ${perHour} requests an hour. Ask again later, or have the owner raise requests_per_hour in beavers.toml.`;
    }
    if ((await runs.countUnanswered(origin)) < waiting + concurrency) return undefined;
    return `The queue is full, at ${waiting} waiting, so I did not take this request. Ask again in a few minutes.`;
  }

  async #begin(run: Run): Promise<void> {
    const { events, runner, chat, log } = this.#parts;
    events.emitter(run)({ type: 'state', state: run.state.is });
    if (run.state.is === 'steering')
      chat.markWaiting(run.trigger, true).catch((error) => log.warn('A reply was not marked', error));
    await runner.schedule(run);
  }
}
