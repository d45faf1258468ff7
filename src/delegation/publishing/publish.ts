import type { Proposal, Receipt, Result, Target } from '../../../ports/change.ts';
import type { Emit } from '../../../ports/run-event.ts';
import { messageOf } from '../../text.ts';
import { isDraft } from '../gates/verdict.ts';
import { publishIssue } from './issue.ts';
import { type PublishingParts, patiently } from './once.ts';
import { type Credits, withLinks } from './page-text.ts';
import { publishCommit } from './pull-request.ts';

/** Publishes what the checks marked ready, in order, and stops at the first failure. Safe to run again after a crash. */
export async function publish(
  parts: PublishingParts,
  proposal: Proposal,
  checked: Receipt,
  creditsFor: (target: Target) => Promise<Credits>,
  emit: Emit,
): Promise<Receipt> {
  const results: Result[] = [];
  for (const result of checked.results) {
    const { target, commit, outcome } = result;
    if (outcome.is !== 'ready') {
      results.push(result);
    } else if (results.some((earlier) => ['interrupted', 'refused'].includes(earlier.outcome.is))) {
      results.push({ ...result, outcome: { is: 'withheld' } });
    } else {
      emit({ type: 'step', text: `Publishing to ${target.repository.name}` });
      const credits = await creditsFor(target);
      const published = commit
        ? await publishCommit(parts, proposal, { target, commit, draft: isDraft(commit, checked), credits })
        : await publishIssue(parts, proposal, target, credits);
      results.push({ ...result, outcome: published });
    }
  }
  const unlinked = await link(parts, results).then(() => undefined, messageOf);
  return { ...checked, results, unlinked };
}

/** Afterwards, since an earlier result cannot know a later one's address. */
async function link({ publisher }: PublishingParts, results: Result[]): Promise<void> {
  const pages = results.flatMap(({ target, commit, outcome }) =>
    outcome.is === 'published' && outcome.page
      ? [{ ...outcome.page, repo: target.repository.name, editor: commit ? publisher.pullRequests : publisher.issues }]
      : [],
  );
  for (const { repo, number, url, editor } of pages.length > 1 ? pages : []) {
    const others = pages.map((page) => page.url).filter((other) => other !== url);
    await patiently(() => editor.editBody(repo, number, (body) => withLinks(body, others)));
  }
}
