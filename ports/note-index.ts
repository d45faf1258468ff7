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
