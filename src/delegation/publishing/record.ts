import type { Receipt } from '../../../ports/change.ts';
import type { Clock } from '../../../ports/clock.ts';
import type { PullRequestLog } from '../../../ports/pull-request-log.ts';
import type { Trigger } from '../../../ports/trigger.ts';
import { headOf, lacksOnlyCi } from '../gates/verdict.ts';

/** Notes what a thread has published, for its follow-ups and for the watch on CI. */
export async function recordPublications(
  { pullRequestLog, clock }: { pullRequestLog: PullRequestLog; clock: Clock },
  trigger: Trigger,
  receipt: Receipt,
): Promise<void> {
  for (const { target, commit, outcome } of receipt.results) {
    if (!commit || outcome.is !== 'published' || !outcome.page) continue;
    const [repo, { number }, { existing }] = [target.repository.name, outcome.page, target];
    const last = (await pullRequestLog.inThread(trigger)).find((each) => each.repo === repo && each.number === number);
    // A draft that a person chose is theirs to mark ready.
    const isOurDraft = !existing?.draft || last?.awaitsCi === true;
    await pullRequestLog.record({
      ...{ trigger, repo, number, commit: headOf(commit, outcome), at: clock.now() },
      own: !existing?.author,
      awaitsCi: isOurDraft && lacksOnlyCi(commit, receipt),
    });
  }
}
