import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { sqliteNoteIndex } from '../adapters/note-index/index.ts';
import { SPLITTING_VERSION } from '../src/memory/search/indexing.ts';
import { pick } from './subject.ts';

const PER_FOLDER = 500;
const PASSAGES = 4;

/** The words of this project's own docs, so that notes have a real language's spread of common and rare ones. */
const WORDS = ['architecture', 'changes', 'repositories', 'sandboxes', 'slack', 'pull-requests'].flatMap(
  (page) => readFileSync(join(import.meta.dirname, `../docs/${page}.md`), 'utf8').match(/[a-z]{2,}/g) ?? [],
);

export const phrase = (seed: string, length: number): string =>
  Array.from({ length }, (_, at) => WORDS[pick(`${seed}:${at}`, WORDS.length)]).join(' ');

export const pathOf = (note: number): string => `part${Math.floor(note / PER_FOLDER)}/note${note}.md`;

export function generateNotes(folder: string, count: number): string {
  for (let note = 0; note < count; note++) {
    const file = join(folder, pathOf(note));
    const lines = Array.from({ length: PASSAGES }, (_, line) => `- ${phrase(`${note}:${line}`, 14)}.`);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, `# ${phrase(`${note}`, 4)}\n\n${lines.join('\n')}\n`);
  }
  return folder;
}

const indexIn = (home: string) => sqliteNoteIndex(join(home, 'cache/notes.db'), SPLITTING_VERSION);

/**
 * Gives every note in one home the vectors of passages that the model embedded in another, in turn. A search then
 * does as much work as on their own vectors, though what it finds by meaning is nonsense.
 */
export function lendVectors(lender: string, borrower: string): void {
  const { model, vectors } = indexIn(lender).read((view) => {
    const notes = view.notes().filter(({ passages }) => passages > 0);
    const wholes = view.wholeVectors();
    const vectors = notes.flatMap(({ path, first, passages }) =>
      Array.from({ length: passages }, (_, place) => {
        const [all, words] = [wholes.get(first), view.wordVectors(first + place)];
        if (!all || !words) throw new Error(`${path} was not embedded. Give --lexical if the model cannot be had.`);
        const bytes = all.length / passages;
        return { whole: all.subarray(place * bytes, (place + 1) * bytes), words };
      }),
    );
    return { model: String(notes[0]?.model), vectors };
  });
  const index = indexIn(borrower);
  let lent = 0;
  for (const note of index.read((view) => view.notes())) {
    const own = Array.from({ length: note.passages }).flatMap(() => vectors[lent++ % vectors.length] ?? []);
    if (own.length > 0) index.addVectors(note, model, own);
  }
}
