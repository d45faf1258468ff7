import type { ForgeReader } from '../../../ports/forge-reader.ts';
import type { ForgeDeed } from '../../../ports/forge-task.ts';
import type { Publisher } from '../../../ports/publisher.ts';

const READ_MS = 60_000;
const UNPROCESSABLE = 422;

export type Posted =
  | { is: 'posted'; url: string /** The pull request has a newer commit. */; outdated: boolean }
  | { is: 'closed' | 'merged' };

async function send({ issues, pullRequests }: Publisher, deed: ForgeDeed): Promise<string> {
  const { repo, number, body, marker, review } = deed;
  if (!review) return issues.comment(repo, number, { body, marker });
  return pullRequests.review(repo, number, { body, marker, ...review }).catch((error) => {
    if (error.status !== UNPROCESSABLE) throw error;
    // The commit was pushed over, or the diff has changed. Each finding cites its own lines, so it can stand anywhere.
    const whole = [body, ...review.comments.map((comment) => comment.body)].join('\n\n');
    return pullRequests.comment(repo, number, { body: whole, marker });
  });
}

/** Publishes an approved text, unless it is there already or its page has closed. */
export async function post(
  { forge, publisher }: { forge: ForgeReader; publisher: Publisher },
  deed: ForgeDeed,
): Promise<Posted> {
  const { repo, number, marker, review } = deed;
  async function look() {
    const { state, change, remarks } = await forge.issue(repo, number, AbortSignal.timeout(READ_MS));
    const earlier = remarks.items.find(({ body }) => body.includes(marker));
    return { state, outdated: change?.commit !== review?.commit, url: earlier?.url };
  }

  const { state, outdated, url: earlier } = await look();
  if (!earlier && state !== 'open') return { is: state };
  const url =
    earlier ??
    (await send(publisher, deed).catch(async (error) => {
      // An error can arrive after the post was made.
      const found = await look().catch(() => undefined);
      if (!found?.url) throw error;
      return found.url;
    }));
  return { is: 'posted', url, outdated };
}
