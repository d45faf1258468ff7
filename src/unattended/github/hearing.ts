import type { ForgeEvent } from '../../../ports/forge-events.ts';
import type { ForgeTask } from '../../../ports/forge-task.ts';
import { isOwnText } from '../../delegation/publishing/page-text.ts';
import { requestBehind } from '../../delegation/review-comments.ts';
import type { Occasion } from '../starting.ts';
import { isFollowed, laneOf } from './ci/record.ts';
import type { JobParts } from './parts.ts';
import type { Subscription } from './subscriptions.ts';

type Work = Omit<Occasion, 'key'> | undefined;

const inChannel = (job: { channel: string } | undefined, task: ForgeTask, lane?: string): Work =>
  job && { task, lane, destination: { channel: job.channel } };

/** At the start of a line, so that quoting the command or talking about it does nothing. */
const gives = (command: string, body: string) =>
  !isOwnText(body) && new RegExp(`^ {0,3}${RegExp.escape(command)}(?![\\w-])`, 'im').test(body);

async function workFor(parts: JobParts, subscription: Subscription, event: ForgeEvent): Promise<Work> {
  const { repo, ci_failures, triage, review, review_comments } = subscription;
  if (event.kind === 'check') {
    const task = { is: 'ci', repo, commit: event.commit } as const;
    const matters = ci_failures && (event.failed || (await isFollowed(parts, task)));
    return matters ? inChannel(ci_failures, task, laneOf(task)) : undefined;
  }
  const { number } = event;
  const reviewIf = (wanted: unknown, cause: Extract<ForgeTask, { is: 'review-wanted' }>['cause']) =>
    wanted ? inChannel(review, { is: 'review-wanted', repo, number, cause }) : undefined;
  switch (event.kind) {
    case 'issue opened':
      return inChannel(triage, { is: 'triage', repo, number });
    case 'pull request opened':
      return reviewIf(review?.on_open, 'opened');
    case 'review requested':
      return reviewIf(review?.reviewers.includes(event.reviewer.toLowerCase()), 'requested');
    case 'comment':
      return reviewIf(review && gives(review.command, event.body), { commentBy: event.author });
    case 'review': {
      const request = review_comments && (await requestBehind(parts.delegation.ordering.pullRequestLog, repo, number));
      if (!request) return undefined;
      const task = { is: 'review-comments', repo, number, review: event.review } as const;
      // The task says nothing itself. Naming the channel has it checked for outsiders first.
      return { task, destination: { channel: request.destination.channel } };
    }
  }
}

/** Stores the work that these events call for. It asks nothing of GitHub, so a webhook is answered at once. */
export async function storeWork(parts: JobParts, events: ForgeEvent[]): Promise<void> {
  for (const event of events) {
    const subscription = parts.subscriptions.of(event.repo);
    const work = subscription && (await workFor(parts, subscription, event));
    if (work) await parts.starter.start({ ...work, key: event.key });
  }
}
