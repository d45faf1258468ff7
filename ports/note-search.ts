export interface NoteExcerpt {
  path: string;
  /** Passages of one section under its heading, with `[…]` for what is left out between them. At most 1,200 characters, heading included. */
  text: string;
}

export interface SearchStatus {
  ranking: 'hybrid' | 'lexical';
  /** Why it is lexical, and the fix. It holds no path and nothing from a note. */
  reason?: string;
}

export interface IndexProgress {
  stage: 'indexing' | 'downloading' | 'embedding';
  done: number;
  total: number;
}

/** Searches committed notes. Its index is a cache, which may be deleted at any time. */
export interface NoteSearch {
  /**
   * At most five excerpts, best first, all from files that `sees` accepts. It waits for no download and no embedding
   * of notes, and only briefly for a model that is loading: it ranks with what there is.
   */
  search(query: string, sees: (path: string) => boolean): Promise<NoteExcerpt[]>;
  /** Returns at once. A search may follow soon, so the model starts to load, if there is anything to search. */
  expectSearch(): void;
  /** Returns at once. Something was committed, so the index catches up in the background. */
  catchUp(): void;
  /** Resolves when every note is indexed and embedded, or the model has proved unavailable. Searches then wait for the model. */
  complete(onProgress: (progress: IndexProgress) => void): Promise<void>;
  /** Cheap: it starts nothing. */
  status(): SearchStatus;
  /** Gets the model if it is missing, and tries it. */
  check(onProgress: (progress: IndexProgress) => void): Promise<SearchStatus>;
  close(): Promise<void>;
}
