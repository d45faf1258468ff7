import type { DatabaseSync } from 'node:sqlite';
import type { IndexedNote, IndexView, NoteIndex, NoteVersion, Passage, SplitNote } from '../../ports/note-index.ts';
import { transact } from './cache-file.ts';

const SCHEMA_VERSION = 1;
const SCHEMA = `
  create table notes (first integer primary key, path text, version text, passages integer, model text, unique (path, version));
  create table passages (id integer primary key, section integer, heading text, trail text, text text, opening text, closing text);
  create table whole_vectors (first integer primary key, vectors blob);
  create table word_vectors (id integer primary key, vectors blob);
  create virtual table terms using fts5 (list, detail = none, columnsize = 0, tokenize = "ascii tokenchars '=_-./:'");
  insert into terms (terms, rank) values ('secure-delete', 1)`;

const find = (db: DatabaseSync, { path, version }: NoteVersion) =>
  db.prepare('select * from notes where path = ? and version = ?').get(path, version) as IndexedNote | undefined;

function viewOf(db: DatabaseSync): IndexView {
  // One value is much quicker to fetch than a row for each passage.
  const holding = db.prepare('select json_group_array(rowid) as ids from terms where terms match ?');
  const wordVectors = db.prepare('select vectors from word_vectors where id = ?');
  const passages = db.prepare('select * from passages where id between ? and ? order by id');
  const all = <Row>(sql: string) => db.prepare(sql).all() as Row[];
  return {
    notes: () => all<IndexedNote>('select * from notes order by path'),
    note: (note) => find(db, note),
    hasPassages: () => all('select 1 from passages limit 1').length > 0,
    holding: (term) => JSON.parse(String(holding.get(`"${term.replaceAll('"', '""')}"`)?.ids)),
    passages: (first, last) => passages.all(first, last) as unknown as Passage[],
    wholeVectors() {
      const rows = all<{ first: number; vectors: Uint8Array }>('select * from whole_vectors');
      return new Map(rows.map(({ first, vectors }) => [first, vectors]));
    },
    wordVectors: (id) => wordVectors.get(id)?.vectors as Uint8Array | undefined,
  };
}

function add(db: DatabaseSync, notes: SplitNote[]): void {
  // The spare id keeps notes apart, and gives an empty one an id.
  const nextId = db.prepare('select first + passages + 1 as id from notes order by first desc limit 1');
  const addNote = db.prepare('insert or ignore into notes values (?, ?, ?, ?, null)');
  const addPassage = db.prepare('insert into passages values (?, ?, ?, ?, ?, ?, ?)');
  const addTerms = db.prepare('insert into terms (rowid, list) values (?, ?)');
  for (const { path, version, passages } of notes) {
    const first = Number(nextId.get()?.id ?? 0);
    if (addNote.run(first, path, version, passages.length).changes === 0) continue;
    for (const [place, { section, heading, trail, text, opening, closing, terms }] of passages.entries()) {
      addPassage.run(first + place, section, heading, trail, text, opening, closing);
      addTerms.run(first + place, terms.join(' '));
    }
  }
}

function remove(db: DatabaseSync, notes: NoteVersion[]): void {
  const deletions = ['notes', 'passages', 'whole_vectors', 'word_vectors', 'terms'].map((table) =>
    db.prepare(`delete from ${table} where rowid between ? and ?`),
  );
  for (const { first, passages } of notes.flatMap((note) => find(db, note) ?? []))
    for (const deletion of deletions) deletion.run(BigInt(first), BigInt(first + passages));
}

/** `splitting` is the version of the code that makes passages, terms and vectors. An index of another is rebuilt. */
export function sqliteNoteIndex(path: string, splitting: number): NoteIndex {
  const file = { path, format: SCHEMA_VERSION * 1000 + splitting, schema: SCHEMA };
  return {
    read: (look) => transact(file, 'deferred', (db) => look(viewOf(db))),
    add: (notes) => transact(file, 'immediate', (db) => add(db, notes)),
    remove: (notes) => transact(file, 'immediate', (db) => remove(db, notes)),
    addVectors: (note, model, vectors) =>
      transact(file, 'immediate', (db) => {
        const first = find(db, note)?.first;
        if (first === undefined) return;
        const addWords = db.prepare('replace into word_vectors values (?, ?)');
        for (const [place, { words }] of vectors.entries()) addWords.run(first + place, words);
        db.prepare('replace into whole_vectors values (?, ?)').run(
          first,
          Buffer.concat(vectors.map(({ whole }) => whole)),
        );
        db.prepare('update notes set model = ? where first = ?').run(model, first);
      }),
  };
}
