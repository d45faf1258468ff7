import type { Push } from './publisher.ts';

export interface FileEdit {
  path: string;
  /** Git's, such as 100755. Of a removed file, the one that it had. */
  mode: string;
  /** A blob, or a submodule's commit. Undefined removes the file. */
  id: string | undefined;
  /** A blob that no parent has. */
  isNew: boolean;
}

/** Enough to make a commit again without git. */
export interface CommitPlan {
  message: string;
  /** The parents after the first. */
  merged: string[];
  /** What the edits must come to. */
  tree: string;
  /** The parent's tree that needs the fewest edits. Undefined when starting from nothing needs fewer. */
  from: string | undefined;
  edits: FileEdit[];
}

/** What git does for a publisher that has a repository's host make the commits. */
export interface StagedChanges {
  /** Oldest first. */
  plans(change: Push): Promise<CommitPlan[]>;
  blob(change: Push, id: string): Promise<Buffer>;
  /** The last of the branch's commits that follow `start` with this change's trees, merges and messages. */
  findCopy(change: Push): Promise<string | undefined>;
  /** Rejects, saying what happened, unless the branch is where the change expects it. */
  expectUnmoved(change: Push): Promise<void>;
}
