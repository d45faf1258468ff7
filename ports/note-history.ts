export interface NoteCommit {
  commit: string;
  /** In epoch milliseconds. */
  at: number;
  subject: string;
  body: string;
  /** It began the repository. */
  first: boolean;
}

export interface NoteDiff {
  /** Such as "2 files changed, 3 insertions(+)". */
  summary: string;
  patch: string;
  cut: boolean;
}

/** One commit's change, or with `from` or `whole`, several as one. */
export interface Unannounced {
  commit: string;
  /** A commit that a person has since dropped. */
  from?: string;
  /** All that memory holds at this commit, whose history was brought from elsewhere. */
  whole?: boolean;
  /** It begins memory again, after the history that the owner had seen was deleted. */
  anew?: boolean;
}

/** What has happened to memory, and how much of it the owner has seen. */
export interface NoteHistory {
  /** Newest first. */
  log(query?: { since?: number }): AsyncIterable<NoteCommit>;
  /** Each change to a note, newest first. */
  changes(): AsyncIterable<{ entry: NoteCommit; path: string }>;
  /** By its id, or the start of it. Undefined unless it is in the current history. */
  find(id: string): Promise<NoteCommit | undefined>;
  diff(change: Unannounced, characters: number): Promise<NoteDiff>;
  paths(change: Unannounced): Promise<string[]>;
  /** The notes that a commit changed. A text is missing where the file was. */
  versions(commit: string): Promise<{ path: string; before?: string; after?: string }[]>;
  /** Oldest first. `lastShown` serves when the repository has lost its own record. */
  unannounced(lastShown?: string): Promise<Unannounced[]>;
  markAnnounced(commit: string): Promise<void>;
}
