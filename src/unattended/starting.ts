import { hash, randomUUID } from 'node:crypto';
import type { Clock } from '../../ports/clock.ts';
import type { RunStore } from '../../ports/run.ts';
import type { Task } from '../../ports/task.ts';
import type { Destination, Trigger } from '../../ports/trigger.ts';
import { DAY_MS } from '../durations.ts';
import type { Policy } from '../policy.ts';
import type { Runner } from '../runs/runner.ts';

/** Stands for the owner, whom a command that only stores an event need not know. */
export const OWNER: Destination = { channel: 'owner' };

const DEDUPE_MS = DAY_MS;

export interface Occasion {
  task: Task;
  /** Equal for every delivery of one happening. */
  key: string;
  destination: Destination;
  /** Tasks in one lane are done one at a time, in order. By default it has its own. */
  lane?: string;
  /** The person on whose behalf it runs, and so with no more reach than theirs. */
  author?: string;
  text?: string;
}

export interface StarterParts {
  runs: RunStore;
  runner: Pick<Runner, 'begin'>;
  clock: Clock;
  policy: Pick<Policy, 'unattended'>;
}

export class Backlog extends Error {}

/** Makes runs of what nobody asked for. Once a call resolves, the work is stored. */
export class Starter {
  readonly #parts: StarterParts;

  constructor(parts: StarterParts) {
    this.#parts = parts;
  }

  /** False if its key was seen before. */
  async start({ task, key, destination, lane = key, author, text = '' }: Occasion): Promise<boolean> {
    const { runs, runner, clock, policy } = this.#parts;
    const { waiting } = policy.unattended;
    if ((await runs.countIn('due')) >= waiting && !(await runs.find({ origin: 'event', key })))
      throw new Backlog(
        `${waiting} events are waiting already, so this one was not taken. See why with: beavers status`,
      );
    const now = clock.now();
    const trigger: Trigger = {
      ...{ origin: 'event', key, destination, text, lane: `event:${lane}`, sentAt: now, rich: false },
      ...{ messageId: destination.thread ?? '', actor: author ?? '', automated: !author, authority: 'read' },
      // The narrowest, until the work begins and the real one is asked for.
      audience: { place: destination.channel, external: true, direct: false },
    };
    return runner.begin({
      id: randomUUID(),
      trigger,
      state: { is: 'due', task },
      version: 0,
      createdAt: now,
      admitted: false,
    });
  }

  /**
   * For what may recur: the same `identity` counts as new once a day has passed since it was last taken. Its task must
   * make no offers, whose keys would start like its own.
   */
  async startUnlessRecent(identity: string, occasion: Omit<Occasion, 'key'>): Promise<boolean> {
    const { runs, clock } = this.#parts;
    const prefix = `${occasion.task.is}:${hash('sha256', identity).slice(0, 32)}:`;
    const [last] = await runs.latest(prefix, 1);
    // Counted, so that two processes that both find it new arrive at one key.
    const count = last
      ? Number(last.trigger.key.slice(prefix.length)) + Number(clock.now() - last.createdAt >= DEDUPE_MS)
      : 0;
    return this.start({ ...occasion, key: prefix + String(count).padStart(6, '0') });
  }
}
