import { DAY_MS } from '../../durations.ts';
import type { DutyParts } from '../duty.ts';
import { FAILURES_IN_A_ROW, type Firing, firingsOf, keyOf } from './journal.ts';
import { messageFor, type Notice } from './notices.ts';
import type { Entry, Timetable } from './timetable.ts';

/** What the owner has been told of one schedule. */
interface Told {
  count: number;
  /** Stored before it is shown, so that it outlasts a crash or an outage. */
  unsent?: Notice;
  broken?: string;
  /** Only a good run other than `lastGood` ends it. */
  alarm?: { at: number; trouble: Trouble; lastGood?: string };
}

interface Trouble {
  what: string;
  problem?: string;
}

/** Of one that is settled, nothing more can come before it is next due. */
type Finding = Notice | 'settled' | 'unsettled';

// A gap this long between two looks means that the machine slept.
const ASLEEP_MS = 10 * 60_000;
// In an outage many schedules fail, one after another. Those that follow the first wait for each other.
const GATHER_MS = { broken: 0, failing: 15 * 60_000, recovered: 15 * 60_000 };
/** The notices of the message that is going out, so that after a crash it is the same message. */
const SENDING = 'schedules-sending';

function troubleIn(firings: Firing[], { schedule: { next }, since }: Entry, awakeSince: number, now: number) {
  const ended = firings.filter(({ is }) => is !== 'open').slice(0, FAILURES_IN_A_ROW);
  const problem = firings.find((firing) => firing.problem)?.problem;
  if (ended.length === FAILURES_IN_A_ROW && ended.every(({ is }) => is === 'failed'))
    return { what: `has failed at least ${FAILURES_IN_A_ROW} times in a row`, problem };
  const [last] = firings;
  const heardAt = last?.is === 'open' ? last.run.createdAt : (last?.at ?? since);
  const isSilent = now >= next(next(Math.max(heardAt, awakeSince)));
  return isSilent ? { what: 'has finished no firing for two periods', problem: last?.problem } : undefined;
}

/** Tells the owner of broken files, and of schedules that keep failing or have gone quiet. */
export class Watchdog {
  readonly #parts: DutyParts;
  readonly #timetable: Timetable;
  /** Only these are read. One that is well is left alone until it is next due. */
  readonly #watched = new Set<string>();
  readonly #sentAt = new Map<Notice['is'], number>();
  #awakeSince = 0;
  #lookedAt = 0;

  constructor(parts: DutyParts, timetable: Timetable) {
    this.#parts = parts;
    this.#timetable = timetable;
  }

  watch(paths: Iterable<string>): void {
    for (const path of paths) this.#watched.add(path);
  }

  async look(whyBroken: (path: string) => string | undefined): Promise<void> {
    const { clock, holds, ledger } = this.#parts;
    const paused = await holds.paused();
    // Silence counts only while Beavers was there, and free to work.
    if (paused || clock.now() - this.#lookedAt > ASLEEP_MS) this.#awakeSince = clock.now();
    this.#lookedAt = clock.now();
    if (paused) return;
    if (this.#watched.size === 0) return;
    await this.#send((await ledger.get<Notice[]>(SENDING)) ?? []);
    const unsent: Notice[] = [];
    for (const path of [...this.#watched]) {
      // Taken out first, since it may fall due again while it is looked at.
      this.#watched.delete(path);
      let isSettled = false;
      try {
        const told = await this.#toldOf(path);
        const found = told.unsent ?? (await this.#lookAt(path, whyBroken(path), told));
        if (typeof found === 'object') unsent.push(found);
        isSettled = found === 'settled';
      } finally {
        if (!isSettled) this.#watched.add(path);
      }
    }
    for (const [is, notices] of Map.groupBy(unsent, ({ is }) => is)) {
      if (Math.abs(clock.now() - (this.#sentAt.get(is) ?? 0)) < GATHER_MS[is]) continue;
      await ledger.set(SENDING, notices);
      await this.#send(notices);
    }
  }

  async #lookAt(path: string, broken: string | undefined, known: Told): Promise<Finding> {
    const told = { ...known, broken };
    if (broken && broken !== known.broken) return this.#notice(told, { is: 'broken', path, what: `: ${broken}` });
    if (broken !== known.broken) await this.#record(path, told);
    const entry = this.#timetable.entry(path);
    if (entry) return this.#judge(path, entry, told);
    // A file that is made again under this name starts with a clean record.
    if (told.alarm && !broken) await this.#record(path, { count: told.count });
    return 'settled';
  }

  async #judge(path: string, entry: Entry, told: Told): Promise<Finding> {
    const now = this.#parts.clock.now();
    const firings = (await firingsOf(this.#parts, path)).filter(({ run }) => run.createdAt >= entry.since);
    const [last] = firings;
    const trouble = troubleIn(firings, entry, this.#awakeSince, now);
    const { alarm } = told;
    const ended = firings.find(({ is }) => is !== 'open');
    const lastGood = ended?.is === 'good' ? ended.run.id : undefined;
    if (alarm && !trouble && lastGood && lastGood !== alarm.lastGood)
      return this.#notice({ ...told, alarm: undefined }, { is: 'recovered', path, what: ' is working again.' });
    // A restart does not end an alarm. One that was edited since gets the chance to fire first.
    const standing = trouble ?? (last && alarm?.trouble);
    if (standing && (!alarm || now - alarm.at >= DAY_MS))
      return this.#notice(
        { ...told, alarm: { at: now, trouble: standing, lastGood } },
        { is: 'failing', path, what: ` ${standing.what}.`, problem: standing.problem },
      );
    return !standing && (last?.is ?? 'good') === 'good' ? 'settled' : 'unsettled';
  }

  async #toldOf(path: string): Promise<Told> {
    return (await this.#parts.ledger.get<Told>(`${keyOf(path)}told`)) ?? { count: 0 };
  }

  #record(path: string, told: Told): Promise<void> {
    return this.#parts.ledger.set(`${keyOf(path)}told`, told);
  }

  async #notice(told: Told, news: Omit<Notice, 'number'>): Promise<Notice> {
    const unsent = { ...news, number: told.count + 1 };
    await this.#record(news.path, { ...told, count: unsent.number, unsent });
    return unsent;
  }

  async #send(notices: Notice[]): Promise<void> {
    const { outbox, chat, ledger, clock } = this.#parts;
    const is = notices[0]?.is;
    if (!is) return;
    const { key, message } = messageFor(is, notices);
    await outbox.show(chat.owner, key, message);
    this.#sentAt.set(is, clock.now());
    for (const { path } of notices) {
      const told = await this.#toldOf(path);
      // The day counts from when the owner could read it.
      await this.#record(path, { ...told, unsent: undefined, alarm: told.alarm && { ...told.alarm, at: clock.now() } });
    }
    await ledger.set(SENDING, undefined);
  }
}
