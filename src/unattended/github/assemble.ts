import type { ForgeEvent } from '../../../ports/forge-events.ts';
import type { ForgeDeed, ForgeTask } from '../../../ports/forge-task.ts';
import type { Extension } from '../../conversation/extension.ts';
import type { PressHandler } from '../../runs/controls.ts';
import type { DeedHandlers } from '../../runs/offers.ts';
import type { TaskContext, TaskHandlers } from '../duty.ts';
import { postDeeds } from './card.ts';
import { PROPOSE_FIX } from './ci/message.ts';
import { pressProposeFix } from './ci/propose-fix.ts';
import { reportCi } from './ci/task.ts';
import { storeWork } from './hearing.ts';
import type { GitHubJobParts, JobParts } from './parts.ts';
import { Polling } from './polling.ts';
import { review, weighReview } from './review.ts';
import { reviewOnRequest } from './review-on-request.ts';
import { type Job, readSubscriptions } from './subscriptions.ts';
import { triage } from './triage.ts';

export type { GitHubJobParts };

export interface GitHubJobs {
  tasks: TaskHandlers<ForgeTask>;
  deeds: DeedHandlers<ForgeDeed>;
  buttons: [action: string, PressHandler][];
  extensions: Extension[];
  /** Stores the work that a webhook's events call for. It asks nothing of GitHub, so a webhook is answered at once. */
  hear(events: ForgeEvent[]): Promise<void>;
  /** Called every second. */
  tick(): Promise<void>;
}

export function assembleGitHubJobs(given: GitHubJobParts): GitHubJobs {
  const { forge, poll, delegation, policy, catalog } = given;
  const subscriptions = readSubscriptions(policy, catalog);
  const { hosted } = delegation;
  const parts: JobParts | undefined = forge && hosted && { ...given, forge, hosted, subscriptions };
  const polling = parts && poll && new Polling(parts, poll);

  /** A task that was stored before its job was switched off ends in silence. */
  const whileOn =
    <Task extends { repo: string }, Result>(
      job: Job,
      work: (parts: JobParts, task: Task, context: TaskContext) => Promise<Result>,
    ) =>
    async (task: Task, context: TaskContext) =>
      parts && subscriptions.of(task.repo)?.[job] ? work(parts, task, context) : undefined;

  return {
    tasks: {
      ci: whileOn('ci_failures', reportCi),
      triage: whileOn('triage', triage),
      'review-wanted': whileOn('review', weighReview),
      review: whileOn('review', review),
      'review-comments': whileOn(
        'review_comments',
        async (parts, task) => void (await parts.hosted.proposeFromReview(task)),
      ),
    },
    deeds: postDeeds(given),
    buttons: [[PROPOSE_FIX, (press) => pressProposeFix(given, press)]],
    extensions: parts ? [reviewOnRequest(parts)] : [],

    async hear(events) {
      for (const { repo } of events) polling?.heardWebhook(repo);
      if (parts) await storeWork(parts, events);
    },

    tick: async () => polling?.tick(),
  };
}
