import type { Run } from '../../../ports/run.ts';
import type { DutyParts } from '../duty.ts';
import type { Schedule } from './file.ts';
import type { Stock } from './folder.ts';
import { firingsOf, keyOf, noteAttempt } from './journal.ts';

export interface Entry {
  schedule: Schedule;
  /** When it was first seen with these terms. Nothing is owed for earlier times. */
  since: number;
  /** It only spares reads: what is due is worked out from the journal. */
  lookAt: number;
}

type Beginnings = Record<string, { terms: string; since: number }>;

type TimetableParts = Pick<DutyParts, 'runs' | 'runner' | 'ledger' | 'starter' | 'clock'>;

const BEGINNINGS = 'schedules';

const termsOf = ({ state }: Run) => ('task' in state && state.task.is === 'schedule' ? state.task.terms : undefined);

/** Starts each firing when it is due. */
export class Timetable {
  readonly #parts: TimetableParts;
  #entries = new Map<string, Entry>();

  constructor(parts: TimetableParts) {
    this.#parts = parts;
  }

  entry(path: string): Entry | undefined {
    return this.#entries.get(path);
  }

  /** Returns the paths that are new, or have new terms. */
  async load({ schedules }: Stock): Promise<string[]> {
    const { ledger, clock } = this.#parts;
    const stored = (await ledger.get<Beginnings>(BEGINNINGS)) ?? {};
    const beginnings: Beginnings = {};
    const entries = new Map<string, Entry>();
    const changed: string[] = [];
    for (const [path, schedule] of schedules) {
      const { terms } = schedule;
      const since = stored[path]?.terms === terms ? stored[path].since : clock.now();
      const before = this.#entries.get(path);
      const isSame = before?.since === since && before.schedule.terms === terms;
      if (!isSame) changed.push(path);
      beginnings[path] = { terms, since };
      entries.set(path, { schedule, since, lookAt: isSame ? before.lookAt : schedule.next(since) });
    }
    if (JSON.stringify(beginnings) !== JSON.stringify(stored)) await ledger.set(BEGINNINGS, beginnings);
    this.#entries = entries;
    return changed;
  }

  due(): [path: string, Entry][] {
    const now = this.#parts.clock.now();
    return this.#entries
      .entries()
      .filter(([, { lookAt }]) => lookAt <= now)
      .toArray();
  }

  /** However many times were missed, the key is that of the first, so every process arrives at the same one. */
  async fire(path: string, entry: Entry): Promise<void> {
    const { starter, runner, clock } = this.#parts;
    const { terms, destination, author, next } = entry.schedule;
    const now = clock.now();
    const [last] = await firingsOf(this.#parts, path);
    // A firing that is still waiting or at work stands for every time that passes meanwhile.
    const isBusy = last?.is === 'open' && termsOf(last.run) === terms;
    const time = next(Math.max(entry.since, last?.at ?? 0, isBusy ? now : 0));
    if (time <= now) {
      // Only the newest can be retried, so a schedule that keeps failing leaves one dead letter.
      if (last?.run.state.is === 'dead') {
        await noteAttempt(this.#parts, path, { run: last.run.id, at: last.at, problem: last.problem });
        await runner.redirect(last.run, { is: 'done', discarded: true });
      }
      await starter.start({
        task: { is: 'schedule', path, terms },
        key: keyOf(path) + new Date(time).toISOString(),
        lane: keyOf(path),
        destination: { channel: destination },
        author,
      });
    }
    entry.lookAt = time > now ? time : next(now);
  }
}
