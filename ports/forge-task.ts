/** `repo` is `owner/name`, as the settings list it. */
interface Page {
  repo: string;
  number: number;
}

/** A review of a pull request that Beavers opened. */
export interface ReviewComments extends Page {
  is: 'review-comments';
  review: number;
}

export type ForgeTask =
  | { is: 'ci'; repo: string; commit: string }
  | ({ is: 'triage' } & Page)
  /** Decides whether a review is owed, so that a stranger's comment uses up none of the hour's reviews. */
  | ({ is: 'review-wanted'; cause: 'opened' | 'requested' | { commentBy: string } } & Page)
  | ({ is: 'review' } & Page)
  | ReviewComments;

/** On lines of the new file. */
export interface LineComment {
  path: string;
  startLine: number;
  line: number;
  body: string;
}

/** A comment on an issue, or a review. Its texts are Markdown that shows what the card showed. */
export interface ForgeDeed extends Page {
  is: 'post';
  body: string;
  marker: string;
  review?: { commit: string; comments: LineComment[] };
}
