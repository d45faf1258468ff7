import { randomUUID } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import type { Ledger } from '../../ports/ledger.ts';
import type { Replicas } from '../../ports/replicas.ts';
import type { Run } from '../../ports/run.ts';
import type { Inbox, Press, Trigger } from '../../ports/trigger.ts';
import { DAY_MS } from '../durations.ts';
import { inOrderByKey } from '../in-order.ts';
import { mayBeForgotten } from '../operating/retention.ts';
import type { Redactor } from '../secrets/redactor.ts';
import { type AdmissionParts, admit, REQUEST_CHARACTERS, saysStop } from './admission.ts';
import type { RunEvents } from './events.ts';
import type { Marks } from './marks.ts';
import type { ProgressBoard } from './progress.ts';
import { mayRevise } from './revising.ts';
import type { Runner } from './runner.ts';
import { canBeSteeredBy } from './steering.ts';

export interface IntakeParts extends AdmissionParts {
  runner: Runner;
  events: RunEvents;
  marks: Marks;
  redactor: Redactor;
  replicas: Replicas;
  ledger: Ledger;
  board: Pick<ProgressBoard, 'reserve' | 'hear'>;
  notice: Inbox['notice'];
}

const RECENT = { withinMs: DAY_MS, limit: 500 };

/** Stores each request as a run. Even a "stop" is stored, so that its redelivery does nothing. */
export class Intake implements Inbox {
  readonly #parts: IntakeParts;
  readonly #oneAtATime = pLimit(1);
  readonly #inLane = inOrderByKey();
  /** Messages that may yet arrive, or arrive again, and that have no run to say what became of them. */
  readonly #passedOver = new LRUCache<string, 'deleted' | 'not for us'>({ max: 10_000 });
  #lastInstant = 0;

  constructor(parts: IntakeParts) {
    this.#parts = parts;
  }

  accept(trigger: Trigger): Promise<void> {
    return this.#inTurn(trigger, () => this.#store(trigger));
  }

  overhear(trigger: Trigger, isFollowUp: () => Promise<boolean>): Promise<void> {
    const { runs, controls } = this.#parts;
    const isMeant = async () => {
      if (saysStop(trigger)) return (await controls.stoppableBy(trigger)).length > 0;
      if (!(await runs.hasAsked(trigger))) return false;
      const isAwaited = (run: Run) => canBeSteeredBy(run, trigger) || mayRevise(run, trigger, []);
      if ((await runs.unfinishedBeside(trigger)).some(isAwaited)) return true;
      if (await isFollowUp()) return true;
      this.#passedOver.set(trigger.key, 'not for us');
      return false;
    };
    return this.#inTurn(trigger, async () => {
      if (!this.#passedOver.has(trigger.key) && (await isMeant())) await this.#store(trigger);
    });
  }

  notice(trigger: Trigger): Promise<void> {
    return this.#parts.notice(trigger);
  }

  withdraw(request: Pick<Trigger, 'origin' | 'key'>): Promise<void> {
    const { runs, controls, clock } = this.#parts;
    this.#passedOver.set(request.key, 'deleted');
    return this.#oneAtATime(async () => {
      // The request itself may yet reach another replica, or this one after a restart.
      await runs.forestall(request, clock.now());
      await controls.stop(await runs.find(request));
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
    const { runs, board } = this.#parts;
    for (const run of await runs.unfinished(origin)) {
      // Not an event: the run has not moved, and another replica may be at work on it.
      board.hear(run, { type: 'state', state: run.state.is });
      await this.#begin(run);
    }
  }

  /** Judging a follow-up can take a slow look at its thread. What comes after it waits, except a "stop". */
  #inTurn(trigger: Trigger, work: () => Promise<void>): Promise<void> {
    const claimed = () => this.#parts.replicas.claim(`intake ${trigger.lane}`, work);
    return saysStop(trigger) ? claimed() : this.#inLane(trigger.lane, claimed);
  }

  #store(trigger: Trigger): Promise<void> {
    const { runs, runner, redactor, policy } = this.#parts;
    return this.#oneAtATime(async () => {
      // In a burst, this lets the first requests reach the model while the rest are stored.
      await setImmediate();
      // Not even a refusal, which two bots could trade for ever.
      if (trigger.automated && !policy.access.bots.includes(trigger.actor)) return;
      if (this.#passedOver.get(trigger.key) === 'deleted') return;
      const earlier = await runs.find(trigger);
      // A redelivery may mean that the first one failed before it was shown or scheduled.
      if (earlier) {
        this.#parts.board.reserve(earlier);
        return earlier.version === 0 ? runner.schedule(earlier) : undefined;
      }
      // An edit delivers a mention again, however old it is.
      if (trigger.origin === 'slack' && (await mayBeForgotten(this.#parts.ledger, trigger.sentAt))) return;

      const { lane = trigger.lane, ...admission } = await admit(this.#parts, trigger);
      const text = await redactor.redactCertain(trigger.text.slice(0, REQUEST_CHARACTERS));
      const run = {
        ...admission,
        id: randomUUID(),
        trigger: { ...trigger, text, lane },
        version: 0,
        createdAt: this.#nextInstant(),
      };
      if (!(await runs.create(run))) return;
      this.#parts.events.emitter(run)({ type: 'state', state: run.state.is });
      await this.#begin(run);
    });
  }

  /** Never the same twice, so that the times of runs also give their order. */
  #nextInstant(): number {
    this.#lastInstant = Math.max(this.#parts.clock.now(), this.#lastInstant + 1);
    return this.#lastInstant;
  }

  async #begin(run: Run): Promise<void> {
    const { runner, marks } = this.#parts;
    if (run.state.is === 'steering') await marks.show(run);
    await runner.schedule(run);
  }
}
