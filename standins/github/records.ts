export interface Comment {
  id: number;
  author: string;
  body: string;
  createdAt: string;
}

export interface Review extends Comment {
  state: 'APPROVED' | 'CHANGES_REQUESTED' | 'COMMENTED' | 'PENDING';
}

export interface InlineComment extends Comment {
  path: string;
  line: number;
  startLine?: number | undefined;
  /** The id of the review that it belongs to. */
  review: number;
  /** A later commit changed its code. */
  outdated?: boolean;
}

export interface Issue {
  number: number;
  title: string;
  body: string;
  author: string;
  state: 'open' | 'closed';
  labels: string[];
  assignees: string[];
  createdAt: string;
  updatedAt: string;
  comments: Comment[];
}

export interface PullRequest extends Issue {
  branch: string;
  /** The `owner/name` that holds the branch. Its head is `refs/pull/N/head`, or at first this repository's branch. */
  fork?: string;
  base: string;
  draft: boolean;
  merged: boolean;
  reviews: Review[];
  inlineComments: InlineComment[];
}

export interface IssueEvent {
  id: number;
  issue: Issue;
  event: 'review_requested' | 'ready_for_review';
  author: string;
  createdAt: string;
  /** A login, or a team's `owner/slug`. */
  reviewer?: string;
}

export interface Push {
  id: number;
  branch: string;
  /** Zeros when the branch was deleted. */
  commit: string;
  author: string;
  createdAt: string;
}

export interface Check {
  id: number;
  commit: string;
  name: string;
  /** Null while it runs. */
  conclusion: 'success' | 'failure' | 'cancelled' | 'timed_out' | 'skipped' | 'neutral' | null;
  title: string | null;
  attempt: number;
  createdAt: string;
  completedAt: string | null;
}

/** A GitHub Actions job, which the API also lists as a check run with the same id. */
export interface Job extends Check {
  /** The id of its workflow run, which all the jobs of a commit share. */
  run: number;
  /** A function streams a log too large to hold. Null is a log that has expired. */
  log: string | (() => Iterable<string>) | null;
}

export interface Status {
  id: number;
  createdAt: string;
  commit: string;
  context: string;
  state: 'success' | 'failure' | 'error' | 'pending';
  description: string | null;
  url: string | null;
}

export interface Deployment {
  id: number;
  commit: string;
  ref: string;
  environment: string;
  author: string;
  createdAt: string;
  /** Oldest first. */
  statuses: { state: string; description?: string; url?: string }[];
}
