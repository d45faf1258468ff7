import type { Repository } from './repository.ts';
import type { Author } from './staging.ts';

/** Everything that writes to a repository or its host. Only `src/delegation/` may import this file. */
export interface Publisher {
  branches: BranchPublisher;
  pullRequests: PullRequestPublisher;
  issues: IssuePublisher;
}

export interface Push {
  repository: Repository;
  stage: string;
  branch: string;
  /** The staged commit that was checked. */
  commit: string;
  /** The commit that the new ones follow, by their first parents. The repository has it, and any merged parent. */
  start: string;
  /** The branch must be at `start`. Otherwise it must not exist. */
  addsToBranch: boolean;
  /** The order declared a change to CI, which GitHub lets through only with a permission of its own. */
  changesCi: boolean;
}

export interface BranchPublisher {
  /** Who commits are by. Undefined when the host that publishes them will say. */
  author(repository: Repository): Promise<Author | undefined>;
  /**
   * Creates the branch, or moves it forward from `start`, and in no other way. Returns the published commit, which
   * has the same tree as the staged one and may have another id. Pushing the same change again is harmless.
   */
  push(change: Push): Promise<string>;
  /** What an earlier `push` of this change published, if it did. Others may have added commits since. */
  find(change: Push): Promise<string | undefined>;
  /** The commit that the repository itself reports for the branch. */
  readBack(repository: Repository, branch: string): Promise<string | undefined>;
}

export interface NewPullRequest {
  repo: string;
  branch: string;
  base: string;
  title: string;
  /** Markdown. */
  body: string;
  draft: boolean;
}

export interface PullRequestState {
  number: number;
  url: string;
  /** A commit. */
  head: string;
  base: string;
  state: 'open' | 'closed' | 'merged';
  draft: boolean;
}

export interface MarkedText {
  /** Markdown. */
  body: string;
  /** Added to a body that lacks it. A stranger who could guess it could keep the text from being posted. */
  marker: string;
}

export interface NewReview extends MarkedText {
  /** The head that was reviewed. */
  commit: string;
  /** Lines are of the new file. The host refuses the whole review if one is outside the diff. */
  comments: { path: string; line: number; startLine?: number | undefined; body: string }[];
}

interface PagePublisher {
  /** Gives `change` the text as it is now, since a person may have edited it, and saves the answer if it differs. */
  editBody(repo: string, number: number, change: (body: string) => string): Promise<void>;
  /** Posts the comment, unless one holds the marker already. Returns its address. */
  comment(repo: string, number: number, comment: MarkedText): Promise<string>;
}

export interface IssueState {
  number: number;
  url: string;
  title: string;
  body: string;
  state: 'open' | 'closed';
}

export interface IssuePublisher extends PagePublisher {
  /** Sends one request and never repeats it: after a failure, the caller looks with `find`. */
  open(issue: { repo: string; title: string; body: string }): Promise<number>;
  /** The issue, made since that time, whose text holds the marker. */
  find(repo: string, marker: string, since: number): Promise<number | undefined>;
  readBack(repo: string, number: number): Promise<IssueState>;
}

export interface PullRequestPublisher extends PagePublisher {
  /** Sends one request and never repeats it: after a failure, the caller looks with `find`. */
  open(pullRequest: NewPullRequest): Promise<number>;
  /** The newest pull request from this branch, in any state. */
  find(repo: string, branch: string): Promise<number | undefined>;
  readBack(repo: string, number: number): Promise<PullRequestState>;
  /** Whether the host shows the commit's signature as verified, and its word for why not. */
  signature(repo: string, commit: string): Promise<{ verified: boolean; reason: string }>;
  /** Harmless when it already is so. */
  setDraft(repo: string, number: number, draft: boolean): Promise<void>;
  /** False when the host passed over the login. */
  assign(repo: string, number: number, login: string): Promise<boolean>;
  /** Submits a review that only comments, unless one holds the marker already. Returns its address. */
  review(repo: string, number: number, review: NewReview): Promise<string>;
}
