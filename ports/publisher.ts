import type { Repository } from './repository.ts';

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
  commit: string;
  /** The order declared a change to CI, which GitHub lets through only with a permission of its own. */
  changesCi: boolean;
}

export interface BranchPublisher {
  /** Creates the branch from a staged change. It never moves a branch, and pushing the same commit again is harmless. */
  push(change: Push): Promise<void>;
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

interface PagePublisher {
  /** Gives `change` the text as it is now, since a person may have edited it, and saves the answer if it differs. */
  editBody(repo: string, number: number, change: (body: string) => string): Promise<void>;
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
}
