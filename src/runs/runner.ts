import pRetry from 'p-retry';
import type { Queue } from '../../ports/queue.ts';
import type { Replicas } from '../../ports/replicas.ts';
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
  replicas: Replicas;
}

interface Job {
  runId: string;
  attempt: number;
  controller: AbortController;
  /** Of the run as its step was given it. */
  version?: number;
  redirectedTo?: number;
}

/** News of a redirect can arrive after the job that it made has begun, and that one must go on. */
function update(job: Job, news: Pick<Job, 'version' | 'redirectedTo'>): void {
  const { version = Number.POSITIVE_INFINITY, redirectedTo = 0 } = Object.assign(job, news);
  if (version < redirectedTo) job.controller.abort();
}

/** Moves runs from state to state. It knows nothing of what a step does. */
export class Runner {
  readonly #parts: RunnerParts;
  readonly #working = new Set<Job>();

  constructor(parts: RunnerParts) {
    this.#parts = parts;
  }

  start(steps: Steps, slots: Partial<Record<QueueName, number>>, holdFor: Hold): void {
    this.#parts.replicas.hear('redirected', (news) => this.#abort(...(JSON.parse(news) as [string, number])));
    for (const [queue, count] of Object.entries(slots)) {
      this.#parts.queue.work(queue, count, async (runId, attempt) => {
        const job = { runId, attempt, controller: new AbortController() };
        this.#working.add(job);
        try {
          const advance = () => this.#advance({ steps, holdFor }, queue, job);
          // A lease can lapse while its holder is still at work, and a stopped step must end before its notice is shown.
          return await this.#parts.replicas.claim(`run ${runId}`, advance);
        } catch (error) {
          if (!job.controller.signal.aborted) throw error;
          return undefined;
        } finally {
          this.#working.delete(job);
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
    if (stored?.version === 0) await this.#scheduleSurely(stored);
    return created;
  }

  /** Moves a run from outside its steps, and ends any step at work on it. False if the run had moved meanwhile. */
  async redirect(run: Run, state: RunState): Promise<boolean> {
    const moved = await this.#move(run, state);
    if (!moved) return false;
    this.#abort(run.id, moved.version);
    this.#parts.replicas.tell('redirected', JSON.stringify([run.id, moved.version]));
    await this.#scheduleSurely(moved);
    return true;
  }

  /** For what this replica keeps in memory about a run that another has taken further. */
  onMovedElsewhere(listener: (runId: string, state: StateName) => void): void {
    this.#parts.replicas.hear('moved', (news) => listener(...(JSON.parse(news) as [string, StateName])));
  }

  /** If the disk fills just after a run is stored, nothing but a restart would come back for it. */
  async #scheduleSurely(run: Run): Promise<void> {
    const schedule = () => this.schedule(run);
    await schedule().catch((error) => {
      pRetry(schedule, { retries: Number.POSITIVE_INFINITY, maxTimeout: 5000, unref: true }).catch(() => {});
      throw error;
    });
  }

  #abort(runId: string, redirectedTo: number): void {
    for (const job of this.#working) if (job.runId === runId) update(job, { redirectedTo });
  }

  async #move(run: Run, state: RunState): Promise<Run | undefined> {
    if (!mayFollow(run.state.is, state.is)) throw new Error(`A run cannot go from ${run.state.is} to ${state.is}.`);
    const moved = await this.#parts.runs.move(run, state);
    if (!moved) return undefined;
    this.#parts.events.emitter(moved)({ type: 'state', state: state.is });
    this.#parts.replicas.tell('moved', JSON.stringify([run.id, state.is]));
    return moved;
  }

  async #advance(
    { steps, holdFor }: { steps: Steps; holdFor: Hold },
    queue: string,
    job: Job,
  ): Promise<number | undefined> {
    const { runs, events } = this.#parts;
    const { runId, attempt, controller } = job;
    let run = await runs.get(runId);
    for (let resumed = true; run && STATES[run.state.is].queue === queue; resumed = false) {
      update(job, { version: run.version });
      const until = await holdFor(run);
      if (until) return until;
      const { signal } = controller;
      signal.throwIfAborted();
      const step = steps[run.state.is as keyof Steps] as (run: Run, context: StepContext) => Promise<RunState>;
      // Whoever moved the run first has also scheduled it.
      run = await this.#move(run, await step(run, { attempt, signal, emit: events.emitter(run), resumed }));
    }
    if (run) await this.schedule(run);
    return undefined;
  }
}
