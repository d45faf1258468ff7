import { checkJson, failedStartJson, statusJson, workflowRunJson } from '../../standins/github/ci-routes.ts';
import { isPullRequest, issueUrl, reviewerJson, userJson } from '../../standins/github/issue-routes.ts';
import type { Check, Comment, InlineComment, Issue, PullRequest, Review } from '../../standins/github/records.ts';
import type { Repository } from '../../standins/github/repository.ts';
import { fromExample, type Payload, type Receiver, sendWebhook, type Webhook } from './deliveries.ts';

type Seed<Method extends 'addIssue' | 'addPullRequest' | 'addStatus'> = Parameters<Repository[Method]>[0];
type NewReview = Partial<Review> & { comments?: Pick<InlineComment, 'path' | 'line' | 'body'>[] };

const postJson = ({ id, author, body }: Comment) => ({ id, user: userJson(author), body });

/**
 * Makes things happen on the stand-in, where polling finds them. Given a receiver, it also sends the webhooks that
 * GitHub would, and throws if one is refused.
 */
export function happenings(repository: Repository, receiver?: Receiver) {
  const sent: Webhook[] = [];

  async function deliver(webhook: Webhook): Promise<void> {
    if (!receiver) return;
    const response = await sendWebhook(receiver, webhook);
    const text = await response.text();
    if (!response.ok) throw new Error(`The ${webhook.event} webhook got ${response.status}: ${text}`);
  }

  function announce(event: string, changes: Payload): Promise<void> {
    const { name: full_name, owner, webUrl: html_url, defaultBranch: default_branch } = repository;
    const home = {
      full_name,
      name: full_name.slice(owner.length + 1),
      owner: { login: owner },
      html_url,
      default_branch,
    };
    const webhook = fromExample(event, { ...changes, repository: home });
    sent.push(webhook);
    return deliver(webhook);
  }

  const pageJson = (issue: Issue) => {
    const { number, title, body, author } = issue;
    return { number, title, body, user: userJson(author), html_url: issueUrl(repository, issue) };
  };

  async function announceOn(pull: PullRequest, event: string, changes: Payload): Promise<void> {
    const head = { ref: pull.branch, sha: await repository.headOf(pull) };
    const pull_request = { ...pageJson(pull), draft: pull.draft, head, base: { ref: pull.base } };
    await announce(event, { ...changes, ...(event === 'pull_request' && { number: pull.number }), pull_request });
  }

  return {
    sent,

    async redeliverAll(): Promise<void> {
      for (const webhook of sent) await deliver(webhook);
    },

    async openIssue(seed: Seed<'addIssue'>): Promise<Issue> {
      const issue = repository.addIssue(seed);
      await announce('issues', { action: 'opened', issue: pageJson(issue) });
      return issue;
    },

    async openPullRequest(seed: Seed<'addPullRequest'>): Promise<PullRequest> {
      const pull = repository.addPullRequest(seed);
      await announceOn(pull, 'pull_request', { action: 'opened' });
      return pull;
    },

    async markReady(pull: PullRequest): Promise<void> {
      repository.markReady(pull);
      await announceOn(pull, 'pull_request', { action: 'ready_for_review' });
    },

    /** Takes a login, or a team's `owner/slug`. */
    async requestReview(pull: PullRequest, reviewer: string): Promise<void> {
      repository.requestReview(pull, reviewer);
      const changes = { action: 'review_requested', requested_reviewer: undefined, ...reviewerJson(reviewer) };
      await announceOn(pull, 'pull_request', changes);
    },

    async comment(on: Issue, seed: Parameters<Repository['addComment']>[1]): Promise<Comment> {
      const comment = repository.addComment(on, seed);
      const issue = { ...pageJson(on), ...(isPullRequest(on) && { pull_request: { merged_at: null } }) };
      await announce('issue_comment', { action: 'created', issue, comment: postJson(comment) });
      return comment;
    },

    async review(pull: PullRequest, { comments = [], ...seed }: NewReview): Promise<Review> {
      const review = repository.addReview(pull, { state: 'COMMENTED', ...seed });
      const inline = comments.map((comment) =>
        repository.addInlineComment(pull, { ...comment, author: review.author, review: review.id }),
      );
      const json = { ...postJson(review), state: review.state.toLowerCase() };
      await announceOn(pull, 'pull_request_review', { action: 'submitted', review: json });
      for (const one of inline) {
        const comment = { ...postJson(one), path: one.path, line: one.line, pull_request_review_id: review.id };
        await announceOn(pull, 'pull_request_review_comment', { action: 'created', comment });
      }
      return review;
    },

    /** Takes what `addCheck` or `addJob` returned. Finishing it again is a rerun. */
    async finishCheck(check: Check, conclusion: NonNullable<Check['conclusion']>): Promise<void> {
      const json = checkJson(repository, repository.finishCheck(check, conclusion));
      await announce('check_run', { action: 'completed', check_run: json });
      if (!('log' in check)) return;
      await announce('workflow_job', { action: 'completed', workflow_job: json });
      const run = workflowRunJson(repository, check.commit);
      if (run.conclusion) await announce('workflow_run', { action: 'completed', workflow_run: run });
    },

    async failToStart(seed: Seed<'addFailedStart'>): Promise<void> {
      const run = failedStartJson(repository, repository.addFailedStart(seed));
      await announce('workflow_run', { action: 'completed', workflow_run: run });
    },

    async setStatus(seed: Seed<'addStatus'>): Promise<void> {
      await announce('status', { ...statusJson(repository.addStatus(seed)), sha: seed.commit });
    },
  };
}
