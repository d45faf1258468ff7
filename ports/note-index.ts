/** The smallest part of a note that is scored: a paragraph, a list item, or some lines of a longer block. */
export interface Passage {
  /** Neighbours with the same number stand under the same heading. */
  section: number;
  /** The nearest heading as it was written, or nothing. */
  heading: string;
  /** The titles of all headings above it, outermost first. */
  trail: string;
  /** Verbatim, with its line ends, so that neighbours can be joined. */
  text: string;
  /** The code fence or table header that it continues. */
  opening: string;
  /** The fence that closes the code that it leaves open. */
  closing: string;
}

export interface NoteVersion {
  path: string;
  /** Changes with the note's content. */
  version: string;
}

export interface IndexedNote extends NoteVersion {
  /** The id of its first passage. The others follow, and then an id that no passage has. */
  first: number;
  passages: number;
  /** The model that embedded it, if any has. */
  model: string | null;
}

export interface SplitNote extends NoteVersion {
  passages: (Passage & { terms: string[] })[];
}

export interface PassageVectors {
  whole: Uint8Array;
  /** A vector for each word, end to end. */
  words: Uint8Array;
}

/** The index at one moment. Ids mean nothing outside the view that gave them. */
export interface IndexView {
  /** In the order of their paths. */
  notes(): IndexedNote[];
  note(note: NoteVersion): IndexedNote | undefined;
  hasPassages(): boolean;
  /** The ids of the passages that hold a term. */
  holding(term: string): number[];
  passages(first: number, last: number): Passage[];
  /** By each note's first id, the vectors of its whole passages, end to end. */
  wholeVectors(): Map<number, Uint8Array>;
  wordVectors(id: number): Uint8Array | undefined;
}

/** A cache that other processes share. Any call may find it empty. */
export interface NoteIndex {
  read<T>(look: (view: IndexView) => T): T;
  add(notes: SplitNote[]): void;
  remove(notes: NoteVersion[]): void;
  /** Does nothing if the note has gone. */
  addVectors(note: NoteVersion, model: string, vectors: PassageVectors[]): void;
}
