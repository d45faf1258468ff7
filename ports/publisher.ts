import type { Repository } from './repository.ts';

/** Everything that writes to a repository or its host. Only `src/delegation/` may import this file. */
export interface Publisher {
  branches: BranchPublisher;
  pullRequests: PullRequestPublisher;
}

export interface BranchPublisher {
  /** Creates the branch from a staged change. It never moves a branch, and pushing the same commit again is harmless. */
  push(change: { repository: Repository; stage: string; branch: string; commit: string }): Promise<void>;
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

export interface PullRequestPublisher {
  /** Sends one request and never repeats it: after a failure, the caller looks with `find`. */
  open(pullRequest: NewPullRequest): Promise<number>;
  /** The newest pull request from this branch, in any state. */
  find(repo: string, branch: string): Promise<number | undefined>;
  readBack(repo: string, number: number): Promise<PullRequestState>;
}
