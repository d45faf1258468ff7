import type { Clock } from '../../ports/clock.ts';
import type { Ledger } from '../../ports/ledger.ts';
import type { Exclusively, Replicas } from '../../ports/replicas.ts';
import type { Run } from '../../ports/run.ts';
import type { Task } from '../../ports/task.ts';
import { HOUR_MS } from '../durations.ts';
import { exclusivelyAmong } from '../in-order.ts';
import type { UnattendedSettings } from './settings.ts';

export interface Pause {
  since: number;
  until?: number;
}

// A held job looks again this often, which spares working out when quiet hours end on the night that clocks change.
const LOOK_AGAIN_MS = 30_000;

/** An alert is urgent by nature, and a schedule's time was chosen. */
const HEARD_AT_NIGHT: Task['is'][] = ['alert', 'schedule'];
/** A stranger can cause these, and each costs a model's time. */
const COUNTED: Task['is'][] = ['alert', 'triage', 'review'];

const isUrgent = (task: Task) =>
  (task.is === 'report' && task.report.urgent) || (task.is === 'reports' && task.reports.some(({ urgent }) => urgent));

/** Decides when unattended work must wait. Waiting loses nothing: the job stays in the queue. */
export class Holds {
  readonly #ledger: Ledger;
  readonly #clock: Clock;
  readonly #settings: UnattendedSettings;
  readonly #exclusively: Exclusively;
  #timeOfDay: Intl.DateTimeFormat | undefined;

  constructor(
    { ledger, clock, replicas }: { ledger: Ledger; clock: Clock; replicas: Replicas },
    settings: UnattendedSettings,
  ) {
    this.#exclusively = exclusivelyAmong(replicas);
    this.#ledger = ledger;
    this.#clock = clock;
    this.#settings = settings;
  }

  async pause(forMs?: number): Promise<Pause> {
    const since = this.#clock.now();
    const pause = { since, until: forMs === undefined ? undefined : since + forMs };
    await this.#ledger.set('pause', pause);
    return pause;
  }

  resume(): Promise<void> {
    return this.#ledger.set('pause', undefined);
  }

  async paused(): Promise<Pause | undefined> {
    const pause = await this.#ledger.get<Pause>('pause');
    return pause && (pause.until ?? Number.POSITIVE_INFINITY) > this.#clock.now() ? pause : undefined;
  }

  isQuiet(): boolean {
    const { quiet_hours: quiet, timezone: timeZone } = this.#settings;
    if (!quiet) return false;
    this.#timeOfDay ??= new Intl.DateTimeFormat('en-GB', { timeZone, timeStyle: 'short', hourCycle: 'h23' });
    const [hours = 0, minutes = 0] = this.#timeOfDay.format(this.#clock.now()).split(':').map(Number);
    const now = hours * 60 + minutes;
    return quiet.from < quiet.to ? now >= quiet.from && now < quiet.to : now >= quiet.from || now < quiet.to;
  }

  /** When to look at this run again, or undefined if it may go ahead, which then counts against the limits. */
  async holdFor({ id, state, trigger }: Run): Promise<number | undefined> {
    if (state.is !== 'due' && state.is !== 'delivering') return undefined;
    const { task } = state;
    const now = this.#clock.now();
    const soon = (at = Number.POSITIVE_INFINITY) => Math.min(at, now + LOOK_AGAIN_MS);
    const pause = await this.paused();
    if (pause) return soon(pause.until);
    if (isUrgent(task)) return undefined;
    if (this.isQuiet() && !HEARD_AT_NIGHT.includes(task.is)) return soon();
    if (state.is === 'delivering') return undefined;

    const free = await this.#nextTurn(task, trigger.lane, id);
    return free && soon(free);
  }

  async #nextTurn({ is }: Task, lane: string, runId: string): Promise<number | undefined> {
    const { spacing_seconds: spacing, investigations_per_hour: perHour } = this.#settings;
    if (is === 'report') return this.#takeTurn(`woke:${lane}`, runId, 1, spacing * 1000);
    return COUNTED.includes(is) ? this.#takeTurn(`investigated:${is}`, runId, perHour, HOUR_MS) : undefined;
  }

  /** Gives the time of the next free turn, if there is none now. A run keeps its turn through retries. */
  #takeTurn(key: string, runId: string, turns: number, withinMs: number): Promise<number | undefined> {
    return this.#exclusively(key, async () => {
      const now = this.#clock.now();
      const taken = ((await this.#ledger.get<[runId: string, at: number][]>(key)) ?? []).filter(
        ([, at]) => at > now - withinMs,
      );
      if (taken.some(([id]) => id === runId)) return undefined;
      if (taken.length >= turns) return (taken[0]?.[1] ?? now) + withinMs;
      await this.#ledger.set(key, [...taken, [runId, now]]);
      return undefined;
    });
  }
}
