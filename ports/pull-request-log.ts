import type { Trigger } from './trigger.ts';

/** The last commit that a thread published to a pull request. */
export interface Publication {
  trigger: Trigger;
  repo: string;
  number: number;
  commit: string;
  /** Beavers opened it. */
  own: boolean;
  /** It is a draft only until CI passes on this commit. */
  awaitsCi: boolean;
  at: number;
}

export interface PullRequestLog {
  /** Ends the watch on the pull request's earlier commits. Recording the same commit again changes nothing. */
  record(publication: Publication): Promise<void>;
  /** Newest first. */
  inThread(trigger: Trigger): Promise<Publication[]>;
  /** Newest first. */
  ofPullRequest(repo: string, number: number): Promise<Publication[]>;
  ofCommit(repo: string, commit: string): Promise<Publication[]>;
  isOwn(repo: string, number: number): Promise<boolean>;
  /** Those whose thread has not yet heard how CI ended. */
  watched(): Promise<Publication[]>;
  /** Also stores it as given. */
  stopWatching(publication: Publication): Promise<void>;
}
