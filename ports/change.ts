import type { Check, Recipe } from './recipe.ts';
import type { Repository } from './repository.ts';

export interface OrderItem {
  repo: string;
  role: 'primary' | 'dependent';
  output: 'pull_request' | 'issue';
  /** For an issue, its text. */
  task: string;
  /** The order's summary, unless given. */
  title?: string;
  base?: string;
  /** An open one to add commits to. Unless given, the one that this thread last published to. */
  pullRequest?: number | 'new';
  /** The base may be merged into that pull request. */
  mergeBase?: boolean;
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

export interface ExistingPullRequest {
  number: number;
  url: string;
  branch: string;
  /** The login whose approval it needs. Beavers' own have none. */
  author?: string;
  /** As it was when the work began. */
  draft: boolean;
}

/** One item of an order, with what code settled before anyone approved it. */
export interface Target {
  item: OrderItem;
  repository: Repository;
  base: string;
  /** The checkout's name in the sandbox. */
  folder: string;
  title: string;
  /** The branch to create, unless the commits go to `existing`. */
  branch: string;
  existing?: ExistingPullRequest;
  /** What a failing CI job printed, or a reviewer wrote. */
  log?: string;
}

export interface Proposal {
  order: WorkOrder;
  targets: Target[];
  /** The private repositories that were read for an order whose results are public. */
  readPrivately?: string[];
  /** Ties an approval to exactly this proposal. */
  digest: string;
  expiresAt: number;
}

/** A target that ends in commits, as the base branch stood when the work began. */
export interface Checkout {
  target: Target;
  stage: string;
  baseCommit: string;
  /** What the coder's commits follow: the base, or an existing pull request's head. */
  start: string;
  /** Set when the base is being merged: the commit where it and `start` parted. */
  mergeFrom?: string;
  recipe: Recipe;
}

/** The coder's commits for one target, out of the sandbox and not yet trusted. */
export interface Candidate extends Checkout {
  /** Every ref that the coder gave new commits. */
  refs: Record<string, string>;
  leftUncommitted: boolean;
}

export interface ChangedFile {
  path: string;
  added: number;
  removed: number;
}

export interface Failure {
  /** What failed: the check's own command, or one that had to succeed before it. */
  command: string;
  ending: string;
  output: string;
  blockedHosts: string[];
}

type Passed = { status: 'passed'; seconds?: number; flaky?: boolean; testsSkipped?: number };
type Failed = { status: 'failed' | 'could not run'; failure: Failure };

export type Attempt = Passed | Failed;

export type CheckResult = Pick<Check, 'name' | 'kind' | 'command'> &
  (Passed | (Failed & { onBase: 'passes' | 'fails' | 'unknown'; baseline?: string }));

/** With no `test`, the file as a whole. */
export interface TestChange {
  path: string;
  test?: string;
  how: 'removed' | 'edited';
}

export interface Commit {
  id: string;
  stage: string;
  baseCommit: string;
  start: string;
  /** It merges the base, and `files` are then those of the whole pull request. */
  merges?: boolean;
  signed?: boolean;
  /** Its tests are left to CI. */
  leftToCi?: boolean;
  files: ChangedFile[];
  checks: CheckResult[];
  /** How many checks no changed file called for. */
  skipped: number;
  /** Changed files that decide how the checks run. With any, a pass proves nothing. */
  altered: string[];
  testChanges: TestChange[];
}

/** A pull request or an issue. */
export interface Page {
  number: number;
  url: string;
  draft: boolean;
}

export type Certainty = 'yes' | 'no' | 'unknown';

export type Outcome =
  | { is: 'unchanged' | 'ready' | 'withheld' }
  | { is: 'refused'; reasons: string[] }
  | {
      is: 'published';
      /** The published commit. Where the host made it, it has the checked one's tree and another id. */
      head?: string;
      page?: Page;
      signature?: { verified: boolean; reason: string };
      assignee?: { login: string; assigned: boolean };
      /** Where the read-back differed from what was sent. */
      mismatches: string[];
    }
  | { is: 'interrupted'; pushed: Certainty; opened: Certainty; problem: string };

export interface Result {
  target: Target;
  /** An issue has none. */
  commit?: Commit;
  leftUncommitted?: boolean;
  outcome: Outcome;
}

/** Facts that code established. No field holds a model's words. */
export interface Receipt {
  /** In the order's own order. */
  results: Result[];
  /** Why the change ended before there was anything to check. */
  failure?: string;
  /** Why some results do not link to the others. */
  unlinked?: string;
  /** Who had it published in spite of failing checks. */
  draftedBy?: string;
}
