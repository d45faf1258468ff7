/** Reads what git lacks from a repository's host. `repo` is `owner/name`, and times are ISO 8601. */
export interface ForgeReader {
  /** Best match first, or newest first when there is no text. */
  searchIssues(search: IssueSearch, signal: AbortSignal): Promise<Listing<IssueSummary>>;
  issue(repo: string, number: number, signal: AbortSignal): Promise<Issue>;
  /** `gaps` has a sentence for each kind of check that could not be read in full. */
  checks(repo: string, commit: string, signal: AbortSignal): Promise<{ checks: Check[]; gaps: string[] }>;
  /** The log arrives in chunks that ignore line ends. Leaving the loop ends the download. */
  jobLog(repo: string, job: number, signal: AbortSignal): Promise<{ job: Check; log: AsyncIterable<string> }>;
  /** Undefined when the number is not a pull request's. */
  pullRequest(repo: string, number: number): Promise<PullRequestFacts | undefined>;
  /** Undefined when the pull request has no such review, or it is not submitted yet. */
  review(repo: string, number: number, id: number, signal: AbortSignal): Promise<Review | undefined>;
  /** A pull request's files, as they are at its present head. */
  changedFiles(repo: string, number: number, signal: AbortSignal): Promise<Listing<ChangedFile>>;
  /** Takes a full commit id. Undefined when the host has no such commit. */
  commit(repo: string, commit: string, signal: AbortSignal): Promise<CommitFacts | undefined>;
  labels(repo: string, signal: AbortSignal): Promise<string[]>;
  /** Undefined when there is no such account. `email` is the one that credits it without revealing an address. */
  account(repo: string, login: string): Promise<{ login: string; email: string; canWrite: boolean } | undefined>;
  /** Newest first. */
  deployments(query: DeploymentQuery, signal: AbortSignal): Promise<Listing<Deployment>>;
}

export interface PullRequestFacts {
  number: number;
  url: string;
  author: string;
  state: 'open' | 'closed' | 'merged';
  draft: boolean;
  base: string;
  branch: string;
  head: string;
  /** Its branch is in another repository. */
  fromFork: boolean;
}

export interface Review extends Post {
  /** "approved", "changes requested", "commented" or "dismissed". */
  verdict: string;
  body: string;
  /** Oldest first. */
  comments: InlineComment[];
}

export interface InlineComment extends Post {
  path: string;
  /** Undefined for a comment on the whole file. */
  line: number | undefined;
  /** The code has changed since, and `line` is where it was. */
  outdated: boolean;
  body: string;
}

export interface ChangedFile {
  path: string;
  status: string;
  added: number;
  removed: number;
  /**
   * The lines of the new file that a review comment may be attached to, ends included. A comment on several lines
   * must stay within one range. Empty when the host shows no diff: for a binary file, or a very large change.
   */
  ranges: { start: number; end: number }[];
}

export interface CommitFacts {
  /** A login. Undefined when no account has the author's address. */
  author: string | undefined;
  /** The open ones whose head it is, from forks too. */
  pullRequests: PullRequestFacts[];
  /** Those whose head it is. */
  branches: string[];
}

export interface Listing<Item> {
  items: Item[];
  /** True when there may be others. */
  more: boolean;
}

export interface IssueSearch {
  repos: string[];
  text: string;
  kind?: IssueSummary['kind'] | undefined;
  /** `closed` includes `merged`. */
  state?: IssueSummary['state'] | undefined;
  limit: number;
}

export interface Post {
  author: string;
  createdAt: string;
  url: string;
}

/** An issue or a pull request. */
export interface IssueSummary extends Post {
  repo: string;
  number: number;
  kind: 'issue' | 'pull_request';
  state: 'open' | 'closed' | 'merged';
  draft: boolean;
  title: string;
  labels: string[];
}

export interface Issue extends IssueSummary {
  body: string;
  /** Comments, reviews and inline comments, oldest first. */
  remarks: Listing<Remark>;
  change?: Change;
}

export interface Remark extends Post {
  body: string;
  /** Of a review, such as "approved". */
  verdict?: string;
  /** Of an inline comment: `path` or `path:line`. */
  place?: string;
}

/** What a pull request proposes. */
export interface Change {
  base: string;
  branch: string;
  commit: string;
  fileCount: number;
  /** The first of them, when there are many. */
  files: { path: string; status: string; added: number; removed: number }[];
}

export interface Check {
  name: string;
  outcome: 'failed' | 'pending' | 'passed' | 'other';
  /** The host's own word, such as "timed_out". */
  state: string;
  summary: string | undefined;
  url: string | undefined;
  /** Set when `jobLog` can read its log. */
  job: number | undefined;
}

export interface DeploymentQuery {
  repo: string;
  environment?: string | undefined;
  /** Counts from 1. */
  page: number;
  pageSize: number;
}

export interface Deployment {
  environment: string;
  ref: string;
  commit: string;
  author: string;
  createdAt: string;
  /** The latest one. */
  status: { state: string; at: string; summary: string | undefined; url: string | undefined } | undefined;
}
