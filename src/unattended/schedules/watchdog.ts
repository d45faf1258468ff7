import type { Message } from '../../../ports/message.ts';
import { code, line, quote } from '../../conversation/message.ts';
import { clip } from '../../reading/bounded.ts';
import { oneLine } from '../../secrets/sanitise.ts';
import type { DutyParts } from '../duty.ts';
import { FAILURES_IN_A_ROW, type Firing, firingsOf, keyOf } from './journal.ts';
import type { Entry, Timetable } from './timetable.ts';

/** What the owner has been told of one schedule. */
interface Told {
  /** Numbers the messages, so that each has one key in every process. */
  count: number;
  /** Stored before it is shown, so that it outlasts a crash or an outage. */
  unsent?: Message;
  broken?: string;
  /** Only a good run other than `lastGood` ends it. */
  alarm?: { at: number; trouble: Trouble; lastGood?: string };
}

interface Trouble {
  what: string;
  problem?: string;
}

const DAY_MS = 24 * 3_600_000;
// A gap this long between two looks means that the machine slept.
const ASLEEP_MS = 10 * 60_000;

const named = (path: string) => code(oneLine(path));

const brokenMessage = (path: string, problem: string): Message => ({
  title: 'Schedule not loaded',
  blocks: [line(named(path), `: ${problem}`), line('It will not fire until the file is fixed. The others carry on.')],
});

const alarmMessage = (path: string, { what, problem }: Trouble): Message => ({
  title: 'Schedule failing',
  blocks: [
    line(named(path), ` ${what}.`),
    ...(problem ? [quote(clip(problem.trim().split('\n')[0] ?? '', 500))] : []),
    line('I will say so once a day until it recovers. See more with ', code('beavers status'), '.'),
  ],
});

const recoveryMessage = (path: string): Message => ({
  title: 'Schedule recovered',
  blocks: [line(named(path), ' is working again.')],
});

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
    const { clock, holds } = this.#parts;
    const paused = await holds.paused();
    // Silence counts only while Beavers was there, and free to work.
    if (paused || clock.now() - this.#lookedAt > ASLEEP_MS) this.#awakeSince = clock.now();
    this.#lookedAt = clock.now();
    if (paused) return;
    for (const path of [...this.#watched]) {
      // Taken out first, since it may fall due again while it is looked at.
      this.#watched.delete(path);
      let isSettled = false;
      try {
        isSettled = await this.#lookAt(path, whyBroken(path));
      } finally {
        if (!isSettled) this.#watched.add(path);
      }
    }
  }

  /** Says whether nothing more can come of it before it is next due. */
  async #lookAt(path: string, broken: string | undefined): Promise<boolean> {
    const { ledger } = this.#parts;
    let told = (await ledger.get<Told>(`${keyOf(path)}told`)) ?? { count: 0 };
    if (told.unsent) told = await this.#send(path, told);
    if (told.broken !== broken)
      told = await this.#record(path, { ...told, broken }, broken ? brokenMessage(path, broken) : undefined);
    const entry = this.#timetable.entry(path);
    if (entry) return this.#judge(path, entry, told);
    // A file that is made again under this name starts with a clean record.
    if (told.alarm && !broken) await this.#record(path, { count: told.count }, undefined);
    return true;
  }

  async #judge(path: string, entry: Entry, told: Told): Promise<boolean> {
    const now = this.#parts.clock.now();
    const firings = (await firingsOf(this.#parts, path)).filter(({ run }) => run.createdAt >= entry.since);
    const [last] = firings;
    const trouble = troubleIn(firings, entry, this.#awakeSince, now);
    const { alarm } = told;
    const ended = firings.find(({ is }) => is !== 'open');
    const lastGood = ended?.is === 'good' ? ended.run.id : undefined;
    if (alarm && !trouble && lastGood && lastGood !== alarm.lastGood) {
      await this.#record(path, { ...told, alarm: undefined }, recoveryMessage(path));
      return false;
    }
    // A restart does not end an alarm. One that was edited since gets the chance to fire first.
    const standing = trouble ?? (last && alarm?.trouble);
    if (standing && (!alarm || now - alarm.at >= DAY_MS))
      await this.#record(
        path,
        { ...told, alarm: { at: now, trouble: standing, lastGood } },
        alarmMessage(path, standing),
      );
    return !standing && (last?.is ?? 'good') === 'good';
  }

  async #record(path: string, told: Told, unsent: Message | undefined): Promise<Told> {
    const recorded = unsent ? { ...told, count: told.count + 1, unsent } : told;
    await this.#parts.ledger.set(`${keyOf(path)}told`, recorded);
    return this.#send(path, recorded);
  }

  async #send(path: string, { unsent, ...told }: Told): Promise<Told> {
    const { outbox, chat, ledger, clock } = this.#parts;
    if (!unsent) return told;
    await outbox.show(chat.owner, `${keyOf(path)}told:${told.count}`, unsent);
    // The day counts from when the owner could read it.
    const sent = { ...told, alarm: told.alarm && { ...told.alarm, at: clock.now() } };
    await ledger.set(`${keyOf(path)}told`, sent);
    return sent;
  }
}
