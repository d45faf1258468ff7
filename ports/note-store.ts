import type { CommittedNotes } from './committed-notes.ts';

/** A file's new text. With none, the file is deleted. */
export interface NoteText {
  path: string;
  text: string | undefined;
}

export interface Unreadable {
  path: string;
  /** A sentence that names the fix. */
  problem: string;
}

/** A file that differs on disk from its last commit. */
export interface HandEdit {
  path: string;
  /** Changes with the file's content. */
  version: string;
  read(): NoteText | Unreadable;
}

/** Narrows a look at the disk, so that it costs little however many notes there are. */
export interface Selection {
  folder(path: string): boolean;
  file(path: string): boolean;
}

export interface NoteWriter {
  /** Commits what a person saved, and touches no file. */
  adopt(files: NoteText[], message: string): Promise<string | undefined>;
  /**
   * Commits the files and writes them, all or none whatever crashes. It overwrites no edit: when anything was
   * committed since the listing `basis`, or one of the files differs from it, it gives no commit.
   */
  commit(files: NoteText[], message: string, basis: ReadonlyMap<string, string>): Promise<string | undefined>;
}

/** Markdown files in one git repository. Only the memory gate may import this file. */
export interface NoteStore {
  committed: CommittedNotes;
  /** None while a person is in the middle of a merge or a rebase. */
  handEdits(only?: Selection): Promise<HandEdit[]>;
  /** Why no file can be written at this path, if none can. */
  obstacle(path: string): string | undefined;
  /** One writer at a time, across processes. */
  write<T>(work: (writer: NoteWriter) => Promise<T>): Promise<T>;
  /** Every file of some other folder, by its path in that folder. */
  filesIn(folder: string): Promise<({ path: string; text: string } | Unreadable)[]>;
  /** Packs the history, when that is due. */
  tidy(): Promise<void>;
}
