import { basename } from 'node:path/posix';
import type { Locks } from '../../../ports/locks.ts';
import type { IndexedNote, NoteIndex, PassageVectors } from '../../../ports/note-index.ts';
import { nameOf } from './indexing.ts';
import type { Report } from './job.ts';
import type { Model } from './model.ts';
import { termsOf } from './terms.ts';
import { signsOf } from './vectors.ts';

const CONTEXT_CHARS = 200;

interface Parts {
  index: NoteIndex;
  model: Model;
  locks: Locks;
  report: Report;
}

/** False when the model failed. */
async function embedNote({ index, model }: Parts, note: IndexedNote, name: string): Promise<boolean> {
  const passages = index.read((view) => {
    const first = view.note(note)?.first;
    return first === undefined ? [] : view.passages(first, first + note.passages - 1);
  });
  const vectors: PassageVectors[] = [];
  // One at a time, so that a query never waits behind more than one.
  for (const { trail, text } of passages) {
    const meaning = await model.embed(`${(trail || basename(nameOf(note.path))).slice(-CONTEXT_CHARS)}\n${text}`);
    if (meaning?.model !== name) return false;
    const words = meaning.words.filter(({ word }) => termsOf(word).length > 0).map(({ vector }) => signsOf(vector));
    vectors.push({ whole: signsOf(meaning.whole), words: Buffer.concat(words) });
  }
  if (vectors.length > 0) index.addVectors(note, name, vectors);
  return true;
}

/** Embeds the notes that lack vectors, unless another process is at it. */
export async function embedNotes(parts: Parts): Promise<'done' | 'unavailable' | 'elsewhere'> {
  const { index, model, locks, report } = parts;
  const withContent = () => index.read((view) => view.notes()).filter(({ passages }) => passages > 0);
  const installed = model.installed();
  if (withContent().every((note) => note.model === installed)) return 'done';
  const name = await model.install();
  if (!name) return 'unavailable';

  const notes = withContent();
  const waiting = notes.filter((note) => note.model !== name);
  if (waiting.length === 0) return 'done';
  const reportLeft = (left: number) => report({ stage: 'embedding', done: notes.length - left, total: notes.length });
  reportLeft(waiting.length);
  const release = locks.take('note-embedding');
  if (!release) return 'elsewhere';
  try {
    for (const [place, note] of waiting.entries()) {
      if (!(await embedNote(parts, note, name))) return 'unavailable';
      reportLeft(waiting.length - place - 1);
    }
    return 'done';
  } finally {
    release();
  }
}
