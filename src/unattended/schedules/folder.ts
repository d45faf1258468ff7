import type { CommittedNotes } from '../../../ports/committed-notes.ts';
import { isSchedule } from '../../memory/scopes.ts';
import { messageOf } from '../../text.ts';
import { parseSchedule, type Schedule } from './file.ts';

/** By path. A broken file has the fix in place of a schedule. */
export interface Stock {
  schedules: ReadonlyMap<string, Schedule>;
  broken: ReadonlyMap<string, string>;
}

/** The schedules in memory as it was last committed. Each version of a file is parsed once. */
export class ScheduleFolder {
  readonly #notes: CommittedNotes;
  #parsed = new Map<string, Schedule | string>();
  #last: { listing: unknown; stock: Promise<Stock> } | undefined;

  constructor(notes: CommittedNotes) {
    this.#notes = notes;
  }

  /** The same object for as long as nothing is committed. */
  async stock(): Promise<Stock> {
    const listing = await this.#notes.list();
    if (this.#last?.listing !== listing) this.#last = { listing, stock: this.#read(listing) };
    return this.#last.stock.catch((error) => {
      this.#last = undefined;
      throw error;
    });
  }

  async #read(listing: ReadonlyMap<string, string>): Promise<Stock> {
    const stock = { schedules: new Map<string, Schedule>(), broken: new Map<string, string>() };
    const parsed = new Map<string, Schedule | string>();
    for (const [path, id] of listing) {
      if (!isSchedule(path)) continue;
      const found = this.#parsed.get(id) ?? (await parseSchedule(await this.#notes.read(id)).catch(messageOf));
      parsed.set(id, found);
      if (typeof found === 'string') stock.broken.set(path, found);
      else stock.schedules.set(path, found);
    }
    this.#parsed = parsed;
    return stock;
  }
}
