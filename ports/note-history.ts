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

/** A commit, or with `from`, a jump from a commit that a person has since dropped. */
export interface Unannounced {
  commit: string;
  from?: string;
}

/** What has happened to memory, and how much of it the owner has seen. */
export interface NoteHistory {
  /** Newest first. */
  log(query?: { since?: number }): AsyncIterable<NoteCommit>;
  /** By its id, or the start of it. Undefined unless it is in the current history. */
  find(id: string): Promise<NoteCommit | undefined>;
  diff(change: Unannounced, characters: number): Promise<NoteDiff>;
  paths(commit: string): Promise<string[]>;
  /** The notes that a commit changed. A text is missing where the file was. */
  versions(commit: string): Promise<{ path: string; before?: string; after?: string }[]>;
  /** Oldest first. */
  unannounced(): Promise<Unannounced[]>;
  markAnnounced(commit: string): Promise<void>;
}
