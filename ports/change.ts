import type { Repository } from './repository.ts';

export interface OrderItem {
  repo: string;
  role: 'primary' | 'dependent';
  output: 'pull_request' | 'issue';
  task: string;
  base?: string;
  /** Guarded parts of a repository that this task may change. */
  touches?: ('ci' | 'submodules')[];
}

export interface WorkOrder {
  summary: string;
  /** In execution order. */
  repos: OrderItem[];
  links?: string;
  stopAt: string;
}

/** One item of an order, with what code settled before anyone approved it. */
export interface Target {
  item: OrderItem;
  repository: Repository;
  base: string;
  /** The checkout's name in the sandbox. */
  folder: string;
}

export interface Proposal {
  order: WorkOrder;
  targets: Target[];
  branch: string;
  /** Ties an approval to exactly this proposal. */
  digest: string;
  expiresAt: number;
}

export interface Commands {
  setup?: string;
  test?: string;
}

/** The coder's commits for one target, out of the sandbox and not yet trusted. */
export interface Candidate {
  target: Target;
  stage: string;
  baseCommit: string;
  commands: Commands;
  /** Every ref that the coder gave new commits. */
  refs: Record<string, string>;
  leftUncommitted: boolean;
}

export interface ChangedFile {
  path: string;
  added: number;
  removed: number;
}

export type TestResult =
  | { status: 'not tested' }
  | { status: 'passed'; command: string; seconds: number }
  | { status: 'not verified'; command: string; altered: string[] }
  | { status: 'failed' | 'could not run'; command: string; ending: string; output: string };

export interface Commit {
  id: string;
  files: ChangedFile[];
  tests: TestResult;
}

export type Outcome =
  | { is: 'unchanged' }
  | { is: 'refused'; reasons: string[] }
  | { is: 'withheld' | 'ready'; commit: Commit }
  | {
      is: 'published';
      commit: Commit;
      pullRequest?: { number: number; url: string; draft: boolean };
      /** Where the read-back differed from what was pushed. */
      mismatches: string[];
    }
  | { is: 'interrupted'; commit: Commit; pushed: 'yes' | 'no' | 'unknown'; problem: string };

export interface Result {
  candidate: Candidate;
  outcome: Outcome;
}

/** Facts that code established. No field holds a model's words. */
export interface Receipt {
  results: Result[];
  /** Why the change ended before there was anything to check. */
  failure?: string;
}
