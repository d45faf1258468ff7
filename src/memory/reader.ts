import { LRUCache } from 'lru-cache';
import type { CommittedNotes } from '../../ports/committed-notes.ts';
import type { Log } from '../../ports/log.ts';
import type { NoteExcerpt, NoteSearch } from '../../ports/note-search.ts';
import type { Redactor } from '../secrets/redactor.ts';
import { sanitise } from '../secrets/sanitise.ts';
import { type CoreFile, coreFilesIn } from './core.ts';
import { contentOf } from './markdown.ts';
import { isCore, type Reach } from './scopes.ts';

export interface ReaderParts {
  notes: CommittedNotes;
  search: NoteSearch;
  redactor: Redactor;
  log: Log;
  /** Has the gate look at the disk. */
  takeEdits(only?: { folder(path: string): boolean; file(path: string): boolean }): Promise<void>;
}

/** Reads what is within reach. What people commit with git passes no screen, so all of it is redacted again. */
export class MemoryReader {
  readonly #parts: ReaderParts;
  readonly #contents: LRUCache<string, string>;

  constructor(parts: ReaderParts) {
    this.#parts = parts;
    this.#contents = new LRUCache({
      max: 500,
      ignoreFetchAbort: true,
      fetchMethod: async (id) => parts.redactor.redact(sanitise(contentOf(await parts.notes.read(id)))),
    });
  }

  /** Whole, in priority order, and with what people have just edited. */
  async core(reach: Reach, request?: string): Promise<CoreFile[]> {
    const own = reach.own.map((folder) => folder.toLowerCase());
    const folder = (path: string) =>
      /^(channels|people|repos(\/[^/]+){0,2})$/i.test(path) || own.includes(path.toLowerCase());
    await this.#takeEdits({ folder, file: (path) => isCore(path) && reach.includes(path) });
    const ids = await this.#parts.notes.list();
    const read = async (path: string) => ({ path, text: await this.#contents.forceFetch(ids.get(path) ?? '') });
    return Promise.all(coreFilesIn(ids.keys(), reach, request).map(read));
  }

  async search(query: string, reach: Pick<Reach, 'includes'>): Promise<NoteExcerpt[]> {
    await this.#takeEdits();
    return this.searchCommitted(query, reach);
  }

  async searchCommitted(query: string, reach: Pick<Reach, 'includes'>): Promise<NoteExcerpt[]> {
    const { search, redactor } = this.#parts;
    const found = await search.search(query, reach.includes);
    return Promise.all(found.map(async ({ path, text }) => ({ path, text: await redactor.redact(sanitise(text)) })));
  }

  /** With a full disk, say, the last commit still serves. */
  async #takeEdits(only?: Parameters<ReaderParts['takeEdits']>[0]): Promise<void> {
    const { takeEdits, log } = this.#parts;
    await takeEdits(only).catch((error) => log.warn('Edits to memory were not taken in', error));
  }
}
