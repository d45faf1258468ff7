export interface NoteChange {
  /** The same on every look, and different for every change. */
  id: string;
  commit: string;
  subject: string;
  body: string;
  diff: string;
}

export interface NoteWriter {
  /** Writes the file atomically and commits it alone. */
  commit(path: string, text: string, message: string): Promise<void>;
}

/** Markdown files in one git repository. Only the memory gate may import this file. */
export interface NoteStore {
  committed(path: string): Promise<string | undefined>;
  /** Rejects a path that leaves the folder, through a link too. */
  onDisk(path: string): Promise<string | undefined>;
  /** One writer at a time, across processes. */
  write<T>(work: (writer: NoteWriter) => Promise<T>): Promise<T>;
  /** Changes that the owner has not been shown, oldest first. */
  unannounced(): Promise<NoteChange[]>;
  markAnnounced(commit: string): Promise<void>;
}
