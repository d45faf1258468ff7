import { resolve } from 'node:path';
import { branchTip, commitAt, headBranch, moveRef } from './git.ts';
import type { Check, Comment, Deployment, InlineComment, Issue, Job, PullRequest, Review, Status } from './records.ts';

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
  appInstalled: boolean;
  /** Every branch refuses new commits whose signatures are not verified. */
  requiresSignatures = false;
  /** By login. */
  readonly collaborators = new Map<string, 'read' | 'write' | 'admin'>([['maintainer', 'admin']]);
  readonly issues: Issue[] = [];
  readonly pullRequests: PullRequest[] = [];
  readonly checks: Check[] = [];
  readonly jobs: Job[] = [];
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
    return append(issue.comments, { ...this.#stamp('maintainer'), ...seed });
  }

  addReview(pullRequest: PullRequest, seed: Seed<Review, 'state'>): Review {
    return append(pullRequest.reviews, { ...this.#stamp('reviewer'), body: '', ...seed });
  }

  addInlineComment(pullRequest: PullRequest, seed: Seed<InlineComment, 'body' | 'path' | 'line'>): InlineComment {
    return append(pullRequest.inlineComments, { ...this.#stamp('reviewer'), ...seed });
  }

  addCheck(seed: Seed<Check, 'commit' | 'name' | 'conclusion'>): Check {
    return append(this.checks, { id: ++this.#lastId, title: null, ...seed });
  }

  addJob(seed: Seed<Job, 'commit' | 'name' | 'conclusion'>): Job {
    return append(this.jobs, { id: ++this.#lastId, title: null, log: '', ...seed });
  }

  addStatus(seed: Seed<Status, 'commit' | 'context' | 'state'>): Status {
    return append(this.statuses, { description: null, url: null, ...seed });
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
    if (head !== kept) await moveRef(this.gitDir, ref, head);
    return head;
  }

  #newIssue(): Omit<Issue, 'title'> {
    const number = Math.max(0, ...[...this.issues, ...this.pullRequests].map((issue) => issue.number)) + 1;
    return {
      number,
      body: '',
      author: 'reporter',
      state: 'open',
      labels: [],
      assignees: [],
      createdAt: this.#now(),
      comments: [],
    };
  }

  #stamp(author: string) {
    return { id: ++this.#lastId, author, createdAt: this.#now() };
  }

  /** Never the same twice, so that the order of seeding is the order in time. */
  #now(): string {
    this.#lastTime = Math.max(Date.now(), this.#lastTime + 1);
    return new Date(this.#lastTime).toISOString();
  }
}

export const sameName = (one: string, other: string) => one.toLowerCase() === other.toLowerCase();
