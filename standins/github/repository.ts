import { resolve } from 'node:path';
import { branchTip, branchTips, commitAt, headBranch, moveRef } from './git.ts';
import type {
  Check,
  Comment,
  Deployment,
  InlineComment,
  Issue,
  IssueEvent,
  Job,
  PullRequest,
  Push,
  Review,
  Status,
} from './records.ts';

export interface RepositoryOptions {
  /** A bare repository, served in place. */
  gitDir: string;
  private?: boolean;
  /** The branch that HEAD names, unless given. */
  defaultBranch?: string;
  /** False refuses draft pull requests, as some plans do. */
  drafts?: boolean;
  /** False leaves the repository out of the App's installation. */
  appInstalled?: boolean;
}

type Seed<Full, Needed extends keyof Full> = Pick<Full, Needed> & Partial<Full>;

function append<Item>(list: Item[], item: Item): Item {
  list.push(item);
  return item;
}

/** One repository's state. The lists are live: what a test changes in them is what the API serves next. */
export class Repository {
  readonly name: string;
  readonly owner: string;
  readonly webUrl: string;
  readonly gitDir: string;
  private: boolean;
  defaultBranch: string;
  drafts: boolean;
  hasIssues = true;
  hasPullRequests = true;
  appInstalled: boolean;
  /** Every branch refuses new commits whose signatures are not verified. */
  requiresSignatures = false;
  /** How far its clock is ahead of this host's. Raising it lets time pass. */
  clockAheadMs = 0;
  /** By login. */
  readonly collaborators = new Map<string, 'read' | 'write' | 'admin'>([['maintainer', 'admin']]);
  readonly issues: Issue[] = [];
  readonly pullRequests: PullRequest[] = [];
  readonly issueEvents: IssueEvent[] = [];
  readonly labels: string[] = [];
  readonly pushes: Push[] = [];
  readonly checks: Check[] = [];
  readonly jobs: Job[] = [];
  /** Workflow runs that failed before they had a job, as with invalid YAML. */
  readonly failedStarts: Check[] = [];
  readonly statuses: Status[] = [];
  readonly deployments: Deployment[] = [];
  #lastId = 1000;
  #lastTime = 0;

  constructor(name: string, options: RepositoryOptions) {
    this.name = name;
    this.owner = name.slice(0, name.indexOf('/'));
    this.webUrl = `https://github.com/${name}`;
    this.gitDir = resolve(options.gitDir);
    this.private = options.private ?? false;
    this.defaultBranch = options.defaultBranch ?? headBranch(this.gitDir);
    this.drafts = options.drafts ?? true;
    this.appInstalled = options.appInstalled ?? true;
  }

  roleOf(login: string) {
    return [...this.collaborators].find(([name]) => sameName(name, login))?.[1];
  }

  addIssue(seed: Seed<Issue, 'title'>): Issue {
    return append(this.issues, { ...this.#newIssue(), ...seed });
  }

  addPullRequest(seed: Seed<PullRequest, 'title' | 'branch'>): PullRequest {
    const defaults = { base: this.defaultBranch, draft: false, merged: false, reviews: [], inlineComments: [] };
    return append(this.pullRequests, { ...this.#newIssue(), ...defaults, ...seed });
  }

  addComment(issue: Issue, seed: Seed<Comment, 'body'>): Comment {
    return append(issue.comments, { ...this.#update(issue, 'maintainer'), ...seed });
  }

  addReview(pullRequest: PullRequest, seed: Seed<Review, 'state'>): Review {
    return append(pullRequest.reviews, { ...this.#update(pullRequest, 'reviewer'), body: '', ...seed });
  }

  /** One that names no review is wrapped in an empty one, as on GitHub. */
  addInlineComment(pullRequest: PullRequest, seed: Seed<InlineComment, 'body' | 'path' | 'line'>): InlineComment {
    const comment = { ...this.#update(pullRequest, 'reviewer'), ...seed };
    const review = seed.review ?? this.addReview(pullRequest, { state: 'COMMENTED', author: comment.author }).id;
    return append(pullRequest.inlineComments, { ...comment, review });
  }

  /** Takes a login, or a team's `owner/slug`. */
  requestReview(issue: PullRequest, reviewer: string): IssueEvent {
    return append(this.issueEvents, {
      ...this.#update(issue, issue.author),
      issue,
      event: 'review_requested',
      reviewer,
    });
  }

  markReady(issue: PullRequest): IssueEvent {
    issue.draft = false;
    return append(this.issueEvents, { ...this.#update(issue, issue.author), issue, event: 'ready_for_review' });
  }

  addCheck(seed: Seed<Check, 'commit' | 'name' | 'conclusion'>): Check {
    return append(this.checks, { ...this.#newCheck(seed), ...seed });
  }

  addJob(seed: Seed<Job, 'commit' | 'name' | 'conclusion'>): Job {
    const job = { ...this.#newCheck(seed), log: '', ...seed };
    return append(this.jobs, { run: this.jobs.find(({ commit }) => commit === job.commit)?.run ?? job.id, ...job });
  }

  addFailedStart(seed: Seed<Check, 'commit' | 'name'>): Check {
    const failed = { conclusion: 'failure' as const, ...seed };
    return append(this.failedStarts, { ...this.#newCheck(failed), ...failed });
  }

  /** Ends a check or a job. If it had ended before, this is a rerun's result, for which Actions gives a job a new id. */
  finishCheck<Run extends Check>(check: Run, conclusion: NonNullable<Check['conclusion']>): Run {
    if (check.conclusion) check.attempt++;
    if (check.conclusion && 'log' in check) check.id = ++this.#lastId;
    return Object.assign(check, { conclusion, completedAt: this.#now() });
  }

  addStatus(seed: Seed<Status, 'commit' | 'context' | 'state'>): Status {
    return append(this.statuses, { id: ++this.#lastId, createdAt: this.#now(), description: null, url: null, ...seed });
  }

  /** Records as pushes, made now, the branches that have moved since the last look. */
  async notePushes(): Promise<void> {
    const tips = await branchTips(this.gitDir);
    const known = new Map(this.pushes.map(({ branch, commit }) => [branch, commit]));
    for (const branch of new Set([...known.keys(), ...tips.keys()])) {
      const commit = tips.get(branch) ?? '0'.repeat(40);
      if (commit === known.get(branch)) continue;
      this.pushes.push({ id: this.pushes.length + 1, branch, commit, author: 'maintainer', createdAt: this.#now() });
    }
  }

  addDeployment(seed: Seed<Deployment, 'commit' | 'environment'>): Deployment {
    return append(this.deployments, { ...this.#stamp('deployer'), ref: this.defaultBranch, statuses: [], ...seed });
  }

  /** Reads the head from git. `refs/pull/N/head` follows the branch while the pull request is open, and outlives it. */
  async headOf(pullRequest: PullRequest): Promise<string> {
    const ref = `refs/pull/${pullRequest.number}/head`;
    const [kept, tip] = await Promise.all([commitAt(this.gitDir, ref), branchTip(this.gitDir, pullRequest.branch)]);
    const head = pullRequest.state === 'open' && !pullRequest.fork ? (tip ?? kept) : (kept ?? tip);
    if (!head) throw new Error(`${this.name} has no branch ${pullRequest.branch} for #${pullRequest.number}.`);
    if (kept && head !== kept) pullRequest.updatedAt = this.#now();
    if (head !== kept) await moveRef(this.gitDir, ref, head);
    return head;
  }

  #newIssue(): Omit<Issue, 'title'> {
    const number = Math.max(0, ...[...this.issues, ...this.pullRequests].map((issue) => issue.number)) + 1;
    const now = this.#now();
    return {
      number,
      body: '',
      author: 'reporter',
      state: 'open',
      labels: [],
      assignees: [],
      createdAt: now,
      updatedAt: now,
      comments: [],
    };
  }

  #newCheck({ conclusion }: Pick<Check, 'conclusion'>) {
    const now = this.#now();
    return { id: ++this.#lastId, title: null, attempt: 1, createdAt: now, completedAt: conclusion && now };
  }

  #update(issue: Issue, author: string) {
    const stamp = this.#stamp(author);
    issue.updatedAt = stamp.createdAt;
    return stamp;
  }

  #stamp(author: string) {
    return { id: ++this.#lastId, author, createdAt: this.#now() };
  }

  /** Never the same twice, so that the order of seeding is the order in time. */
  #now(): string {
    this.#lastTime = Math.max(Date.now() + this.clockAheadMs, this.#lastTime + 1);
    return new Date(this.#lastTime).toISOString();
  }
}

export const sameName = (one: string, other: string) => one.toLowerCase() === other.toLowerCase();
