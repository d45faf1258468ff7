/** Memory as it was last committed. It only reads. */
export interface CommittedNotes {
  /**
   * Each Markdown file's path, and an id that changes with its content. The same object is returned for as long as
   * nothing is committed, so `===` tells whether anything changed.
   */
  list(): Promise<ReadonlyMap<string, string>>;
  /** The text behind an id, as it was saved. */
  read(id: string): Promise<string>;
}
