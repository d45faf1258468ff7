import type { Queue } from '../../ports/queue.ts';
import type { Run, RunState, RunStore } from '../../ports/run.ts';
import type { Emit } from '../../ports/run-event.ts';
import type { RunEvents } from './events.ts';
import { mayFollow, type QueueName, STATES, type State, type StateName } from './states.ts';

export interface StepContext {
  emit: Emit;
  /** Aborts when someone else moves the run, as a stop does. What the step returns is then discarded. */
  signal: AbortSignal;
  /** How often the queue has handed out this job. */
  attempt: number;
  /** True for the state that the job found stored: its work may have been begun before a crash or an error. */
  resumed: boolean;
}

/** Does one state's work and returns the next state. It may run again after a crash, and must be safe to. */
export type Step<Name extends StateName> = (
  run: Run<State<Name>>,
  context: StepContext,
) => Promise<State<(typeof STATES)[Name]['next'][number]>>;

export type Steps = { [Name in Exclude<StateName, 'waiting' | 'kept' | 'offered' | 'dead' | 'done'>]: Step<Name> };

/** Until when a run must wait before its next step, if it must. */
export type Hold = (run: Run) => Promise<number | undefined>;

export interface RunnerParts {
  runs: RunStore;
  queue: Queue;
  events: RunEvents;
}

/** Moves runs from state to state. It knows nothing of what a step does. */
export class Runner {
  readonly #parts: RunnerParts;
  readonly #working = new Map<AbortController, string>();

  constructor(parts: RunnerParts) {
    this.#parts = parts;
  }

  start(steps: Steps, slots: Partial<Record<QueueName, number>>, holdFor: Hold): void {
    for (const [queue, count] of Object.entries(slots)) {
      this.#parts.queue.work(queue, count, async (runId, attempt) => {
        const controller = new AbortController();
        this.#working.set(controller, runId);
        try {
          return await this.#advance({ steps, holdFor }, queue, runId, { attempt, signal: controller.signal });
        } catch (error) {
          if (!controller.signal.aborted) throw error;
          return undefined;
        } finally {
          this.#working.delete(controller);
        }
      });
    }
  }

  /** Safe to repeat: a job only ever does what the stored state calls for. */
  async schedule({ id, state, trigger, version }: Run): Promise<void> {
    const { queue } = STATES[state.is];
    if (!queue) return;
    // One person's "forget that" must not overtake their "remember this".
    const lane = { answers: trigger.lane, unattended: trigger.lane, curation: trigger.actor }[queue as string] ?? id;
    await this.#parts.queue.add({ queue, lane, key: `${id}:${version}`, payload: id });
  }

  /** Stores a run that code made, and sets it going. Safe to repeat: false if its key was taken already. */
  async begin(run: Run): Promise<boolean> {
    const { runs, events } = this.#parts;
    const created = await runs.create(run);
    if (created) events.emitter(run)({ type: 'state', state: run.state.is });
    const stored = created ? run : await runs.find(run.trigger);
    // A crash may have come between storing and scheduling.
    if (stored?.version === 0) await this.schedule(stored);
    return created;
  }

  /** Moves a run from outside its steps, and ends any step at work on it. False if the run had moved meanwhile. */
  async redirect(run: Run, state: RunState): Promise<boolean> {
    const moved = await this.#move(run, state);
    if (!moved) return false;
    for (const [controller, runId] of this.#working) if (runId === run.id) controller.abort();
    await this.schedule(moved);
    return true;
  }

  async #move(run: Run, state: RunState): Promise<Run | undefined> {
    if (!mayFollow(run.state.is, state.is)) throw new Error(`A run cannot go from ${run.state.is} to ${state.is}.`);
    const moved = await this.#parts.runs.move(run, state);
    if (moved) this.#parts.events.emitter(moved)({ type: 'state', state: state.is });
    return moved;
  }

  async #advance(
    { steps, holdFor }: { steps: Steps; holdFor: Hold },
    queue: string,
    runId: string,
    job: Pick<StepContext, 'attempt' | 'signal'>,
  ): Promise<number | undefined> {
    const { runs, events } = this.#parts;
    let run = await runs.get(runId);
    for (let resumed = true; run && STATES[run.state.is].queue === queue; resumed = false) {
      const until = await holdFor(run);
      if (until) return until;
      job.signal.throwIfAborted();
      const step = steps[run.state.is as keyof Steps] as (run: Run, context: StepContext) => Promise<RunState>;
      // Whoever moved the run first has also scheduled it.
      run = await this.#move(run, await step(run, { ...job, emit: events.emitter(run), resumed }));
    }
    if (run) await this.schedule(run);
    return undefined;
  }
}
