import type { ChangedFile } from './change.ts';
import type { Repository } from './repository.ts';

export interface StagedCommit {
  id: string;
  parents: string[];
  /** What its changes are counted from: its parent, or for a merge what git makes of the parents by itself. */
  from: string;
  /** Of the commit itself, which is nearly all its message. */
  bytes: number;
  touched: { path: string; submodule: boolean; bytes: number }[];
}

export interface Difference {
  stage: string;
  from: string;
  to: string;
  files: ChangedFile[];
}

export interface Author {
  name: string;
  email: string;
}

export interface Restamping {
  /** The commits after `start` by first parents, up to `head`. Merged parents are kept. */
  start: string;
  head: string;
  /** Both author and committer. Beavers' own, unless given. */
  author: Author | undefined;
  coAuthor: Author | undefined;
}

export interface Pack {
  /** Host files: git's pack, and its index. */
  files: string[];
  /** The commits whose parents were left out. */
  boundary: string[];
}

/** Clean repositories on the host, where a coder's commits wait. A stage is named `<group>/<anything>`. */
export interface Staging {
  /** Starts an empty stage over the repository's mirror, unless there is one of that name. */
  create(stage: string, repository: Repository): Promise<void>;
  /** Lends the objects of a commit and its recent history, less the files of `have`, which may be unknown here. */
  pack(stage: string, wanted: { commit: string; have?: string }, use: (pack: Pack) => Promise<void>): Promise<void>;
  /** Every file's path, and an id that changes with its content. */
  files(stage: string, commit: string): Promise<Map<string, string>>;
  /** Checks every object of the bundle that `fetch` writes to the given file, and returns the bundle's refs. */
  takeIn(stage: string, fetch: (file: string) => Promise<void>): Promise<Record<string, string>>;
  /** Those that `known` lack, oldest first. Undefined when there are more than `limit`. */
  commits(stage: string, known: string[], head: string, limit: number): Promise<StagedCommit[] | undefined>;
  /** All the text that one commit adds, and takes away: for its message, and for each file with its name. */
  textOf(stage: string, commit: StagedCommit): Promise<{ place: string; added: string; removed: string }[]>;
  changedFiles(stage: string, base: string, head: string): Promise<ChangedFile[]>;
  /** Undefined when they share no history. */
  mergeBase(stage: string, one: string, other: string): Promise<string | undefined>;
  readText(stage: string, commit: string, path: string): Promise<string | undefined>;
  /** Makes the same trees and messages into commits of Beavers' own, signed if it has a key. Returns the new head. */
  restamp(stage: string, restamping: Restamping): Promise<{ id: string; signed: boolean }>;
  discard(group: string): Promise<void>;
  /** For what a killed process left. */
  discardOlderThan(time: number): Promise<void>;
}
