import { setTimeout } from 'node:timers/promises';
import type { CommittedNotes } from '../../../ports/committed-notes.ts';
import type { Embedder } from '../../../ports/embedder.ts';
import type { Locks } from '../../../ports/locks.ts';
import type { Log } from '../../../ports/log.ts';
import type { NoteIndex } from '../../../ports/note-index.ts';
import type { NoteExcerpt, NoteSearch } from '../../../ports/note-search.ts';
import { embedNotes } from './embedding.ts';
import { excerptsOf } from './excerpts.ts';
import { indexNotes } from './indexing.ts';
import { job, type Report } from './job.ts';
import { optionalModel } from './model.ts';
import { type Meaning, rank } from './ranking.ts';
import { sectionsOf } from './sections.ts';

const QUERY_CHARS = 1000;
const MODEL_WAIT_MS = 700;
const OTHER_PROCESS_POLL_MS = 500;
const MOST_REINDEXINGS = 2;

interface Parts {
  notes: CommittedNotes;
  index: NoteIndex;
  embedder: Embedder | undefined;
  locks: Locks;
  log: Log;
}

export function noteSearch({ notes, index, embedder, locks, log }: Parts): NoteSearch {
  const closing = new AbortController();
  const stop = closing.signal;
  const listeners = new Set<Report>();
  const report: Report = (progress) => {
    for (const listener of listeners) listener(progress);
  };
  const model = optionalModel({ embedder, log, report, stop });
  const indexing = job(async () => (stop.aborted ? undefined : indexNotes({ notes, index, report, stop })));
  const embedding = job(async () =>
    stop.aborted || !embedder ? 'unavailable' : embedNotes({ index, model, locks, report }),
  );
  let waitsForModel = false;

  const hasContent = () => !stop.aborted && index.read((view) => view.hasPassages());

  function inBackground(work: Promise<unknown>): void {
    work.catch((error) => stop.aborted || log.warn('Could not index memory.', error));
  }

  async function reporting<T>(listener: Report, work: () => Promise<T>): Promise<T> {
    listeners.add(listener);
    return work().finally(() => listeners.delete(listener));
  }

  async function meaningOf(query: string): Promise<Meaning | undefined> {
    if (!embedder || !hasContent()) return undefined;
    const meaning = model.embed(query);
    if (waitsForModel) return meaning;
    return model.installed()
      ? Promise.race([meaning, setTimeout(MODEL_WAIT_MS, undefined, { ref: false })])
      : undefined;
  }

  async function search(query: string, sees: (path: string) => boolean, attempt = 0): Promise<NoteExcerpt[]> {
    const meaning = await meaningOf(query);
    const listing = await notes.list();
    const found = index.read((view) => {
      const indexed = view.notes();
      const current = indexed.filter(({ path, version }) => listing.get(path) === version);
      const isBehind = current.length < Math.max(listing.size, indexed.length);
      if (isBehind && attempt < MOST_REINDEXINGS) return undefined;
      const visible = current.filter(({ path }) => sees(path));
      const sections = sectionsOf(view);
      return {
        excerpts: excerptsOf(sections, rank({ view, sections, notes: visible }, query, meaning)),
        lacksVectors: current.some((note) => note.passages > 0 && note.model !== meaning?.model),
      };
    });
    if (!found) return indexing.run().then(() => search(query, sees, attempt + 1));
    if (found.lacksVectors && !model.isPaused()) inBackground(embedding.run());
    return found.excerpts;
  }

  return {
    search: async (query, sees) => (query.trim() ? search(query.trim().slice(0, QUERY_CHARS).normalize(), sees) : []),
    expectSearch: () => inBackground(indexing.run().then(() => meaningOf(''))),
    catchUp: () => inBackground(indexing.run().then(embedding.run)),
    complete: (onProgress) =>
      reporting(onProgress, async () => {
        await indexing.run();
        while ((await embedding.run()) === 'elsewhere') await setTimeout(OTHER_PROCESS_POLL_MS);
        waitsForModel = true;
      }),
    status: model.status,
    check: (onProgress) =>
      reporting(onProgress, async () => {
        model.reset();
        await model.embed('');
        return model.status();
      }),
    async close() {
      closing.abort();
      await embedder?.close();
      await Promise.all([indexing.settled(), embedding.settled()]);
    },
  };
}
