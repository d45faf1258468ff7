import type { Repository } from './repository.ts';

export type Entry =
  { kind: 'file'; bytes: Uint8Array } | { kind: 'too large'; size: number } | { kind: 'folder' | 'missing' };

export interface Search {
  query: string;
  regex: boolean;
  ignoreCase: boolean;
  /** A file, a folder or a glob. */
  path?: string;
}

export interface Match {
  path: string;
  line: number;
  /** Where in `text` the match begins. */
  column: number;
  text: string;
}

export interface CommitSummary {
  id: string;
  date: string;
  author: string;
  subject: string;
}

export interface BlamedLine {
  line: number;
  text: string;
  commit: CommitSummary;
}

/** A repository as one fetch found it. Its refs never move. */
export interface Snapshot {
  /** For a local folder, the branch that is checked out, or `HEAD` when none is. */
  defaultBranch: string;
  /** Name to commit. */
  branches: ReadonlyMap<string, string>;
  /** A branch, tag, commit or `pull/N/head`, with any `~` and `^` steps. */
  resolve(ref: string): Promise<string | undefined>;
  read(commit: string, path: string): Promise<Entry>;
  files(commit: string, path?: string): Promise<string[]>;
  search(commit: string, search: Search, signal: AbortSignal): AsyncIterable<Match>;
  history(commit: string, filter: { path?: string; skip: number; limit: number }): Promise<CommitSummary[]>;
  blame(commit: string, path: string, lines: { start: number; end: number }): Promise<BlamedLine[]>;
  /** Unified diff lines of what `commit` added since it left `base`; without a base, of that commit alone. */
  diff(commit: string, filter: { base?: string; path?: string }, signal: AbortSignal): AsyncIterable<string>;
}

export interface CodeReader {
  /** Fetches, so the snapshot holds every push made before this call. */
  open(repository: Repository): Promise<Snapshot>;
}
