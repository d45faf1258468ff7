import { setImmediate } from 'node:timers/promises';
import type { CommittedNotes } from '../../../ports/committed-notes.ts';
import type { NoteIndex, NoteVersion, SplitNote } from '../../../ports/note-index.ts';
import type { Report } from './job.ts';
import { passagesOf } from './passages.ts';
import { termsOf } from './terms.ts';

/** Raise it with any change to what passages, terms or vectors are made from a note. */
export const SPLITTING_VERSION = 1;
// Each batch holds the event loop, and the index, for some tens of milliseconds.
const PASSAGES_ADDED_AT_ONCE = 300;
const PASSAGES_REMOVED_AT_ONCE = 50;

interface Parts {
  notes: CommittedNotes;
  index: NoteIndex;
  report: Report;
  stop: AbortSignal;
}

export const nameOf = (path: string): string => path.replace(/\.(md|markdown)$/i, '');

function split(note: NoteVersion, saved: string): SplitNote {
  const ofName = termsOf(nameOf(note.path));
  const passages = passagesOf(saved).map((passage) => {
    return { ...passage, terms: [...new Set([...ofName, ...termsOf(`${passage.trail}\n${passage.text}`)])] };
  });
  return { ...note, passages };
}

async function inBatches<T>(
  items: Iterable<T> | AsyncIterable<T>,
  shareOfBatch: (item: T) => number,
  handle: (batch: T[]) => void,
): Promise<void> {
  let batch: T[] = [];
  let filled = 0;
  for await (const item of items) {
    batch.push(item);
    filled += shareOfBatch(item);
    if (filled < 1) continue;
    handle(batch);
    [batch, filled] = [[], 0];
    await setImmediate();
  }
  if (batch.length > 0) handle(batch);
}

/** Brings the index's text up to date. It reads only the notes that changed. */
export async function indexNotes({ notes, index, report, stop }: Parts): Promise<void> {
  // In this order, so that what another process adds for a later commit is not taken for stale.
  const indexed = index.read((view) => view.notes());
  const listing = await notes.list();
  const current = new Set(indexed.filter(({ path, version }) => listing.get(path) === version).map(({ path }) => path));
  await inBatches(
    indexed.filter(({ path, version }) => listing.get(path) !== version),
    ({ passages }) => (passages + 1) / PASSAGES_REMOVED_AT_ONCE,
    (batch) => {
      stop.throwIfAborted();
      index.remove(batch);
    },
  );

  const missing = [...listing].filter(([path]) => !current.has(path));
  async function* splitNotes() {
    for (const [path, version] of missing) {
      stop.throwIfAborted();
      yield split({ path, version }, await notes.read(version));
    }
  }
  let done = 0;
  await inBatches(
    splitNotes(),
    ({ passages }) => (passages.length + 1) / PASSAGES_ADDED_AT_ONCE,
    (batch) => {
      index.add(batch);
      done += batch.length;
      report({ stage: 'indexing', done, total: missing.length });
    },
  );
}
