import type { WorkOrder } from '../../ports/change.ts';
import type { Review } from '../../ports/forge-reader.ts';
import type { ReviewComments } from '../../ports/forge-task.ts';
import type { PullRequestLog } from '../../ports/pull-request-log.ts';
import type { Trigger } from '../../ports/trigger.ts';
import { line } from '../conversation/message.ts';
import { oneLine, sanitise } from '../secrets/sanitise.ts';
import { clip, counted } from '../text.ts';
import { isOwnText } from './publishing/page-text.ts';
import { bringNews, type NewsParts } from './thread-news.ts';

const READ_MS = 60_000;
const MATERIAL_CHARACTERS = 12_000;

/** The request in Slack for which Beavers opened this pull request, if it did. */
export async function requestBehind(log: PullRequestLog, repo: string, number: number): Promise<Trigger | undefined> {
  const publications = await log.ofPullRequest(repo, number);
  return publications.findLast(({ own, trigger }) => own && trigger.origin === 'slack')?.trigger;
}

const COURTESIES = new Set(
  `thanks thank you thx ty many much very so a lot cheers lgtm looks good to me great nice perfect awesome cool work job
  ok okay done resolved makes sense got it 1 thumbsup tada pray heart`.split(/\s+/),
);

/** Any word that is not known counts as a request, and so does a question. */
const saysSomething = (text: string) =>
  /[?`👎]|-1/u.test(text) || (text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).some((word) => !COURTESIES.has(word));

/** The body of an approval is only its thanks. */
function asksForSomething({ verdict, body, comments }: Review): boolean {
  if (verdict === 'dismissed' || isOwnText(body)) return false;
  return comments.some((comment) => saysSomething(comment.body)) || (verdict !== 'approved' && saysSomething(body));
}

function wordsOf({ author, verdict, body, comments }: Review): string {
  const placed = comments.map((comment) => {
    const place = `${oneLine(comment.path)}${comment.line ? `:${comment.line}` : ''}`;
    return `${place}${comment.outdated ? ' (in an earlier commit)' : ''}:\n${comment.body}`;
  });
  return sanitise([`Review by ${author} (${verdict}):`, body.trim(), ...placed].filter(Boolean).join('\n\n'));
}

const followUp = (repo: string, number: number): WorkOrder => ({
  summary: `Address the review of #${number}`,
  repos: [
    {
      ...{ repo, role: 'primary', output: 'pull_request', pullRequest: number },
      task: "A reviewer commented on this pull request. Make the changes to its code that the review asks for, where they are sound and within this pull request's purpose.",
    },
  ],
  stopAt: 'Each comment is addressed. Where one needs no change, or asks for something else, leave it and say so.',
});

/** Brings a review to the pull request's thread, with an order that answers it. Safe to repeat. */
export async function proposeFromReview(
  parts: NewsParts & { pullRequestLog: PullRequestLog },
  { repo, number, review: id }: ReviewComments,
): Promise<void> {
  const { forge, redactor, pullRequestLog } = parts;
  const [request, pull, review] = await Promise.all([
    requestBehind(pullRequestLog, repo, number),
    forge.pullRequest(repo, number),
    forge.review(repo, number, id, AbortSignal.timeout(READ_MS)),
  ]);
  if (!request || pull?.state !== 'open' || !review || !asksForSomething(review)) return;
  if (!(await forge.account(repo, review.author))?.canWrite) return;

  const { author, url, verdict, comments } = review;
  const onTheDiff = comments.length > 0 ? `, with ${counted(comments.length, 'comment')} on the diff` : '';
  await bringNews(parts, request, {
    key: `review:${repo.toLowerCase()}#${number}:${id}`,
    reply: {
      title: 'Review comments',
      blocks: [line(`${author} reviewed `, { text: `${repo}#${number}`, url }, `: ${verdict}${onTheDiff}.`)],
    },
    fix: async () => ({
      order: followUp(repo, number),
      material: clip(await redactor.redact(wordsOf(review)), MATERIAL_CHARACTERS),
    }),
  });
}
