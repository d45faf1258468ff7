import { z } from 'zod';
import * as github from '../events.ts';
import { PAGE_SIZE, type Sighting, type Sweep, sighted } from './sweep.ts';

const pullPage = z.array(github.pull.extend({ state: z.string(), created_at: github.time, updated_at: github.time }));
export type Pull = z.infer<typeof pullPage>[number];

const changePage = z.array(
  github.reviewRequest.extend({
    id: github.id,
    event: z.string(),
    created_at: github.time,
    issue: github.page.nullish(),
  }),
);
type Change = z.infer<typeof changePage>[number];

/** A pending review has no time. */
const reviewPage = z.array(github.review.extend({ submitted_at: github.time.nullish() }));

/** A review, a request for one and a push each update a pull request. */
export async function recentPulls(sweep: Sweep, lookBackMs: number): Promise<Pull[]> {
  const list = {
    path: 'pulls',
    what: 'pull requests',
    query: { state: 'all', sort: 'updated', direction: 'desc' },
    page: pullPage,
    relevantUntil: (pull: Pull) => pull.updated_at + lookBackMs,
  };
  const pulls = await sweep.read(list);
  // One that was updated between two pages has jumped to the first.
  if (pulls.length > PAGE_SIZE) pulls.push(...(await sweep.read(list, 1)));
  return [...new Map(pulls.map((pull) => [pull.number, pull])).values()];
}

/** The only list that dates a request for review, or the end of a draft. */
export const recentChanges = (sweep: Sweep) =>
  sweep.read({
    path: 'issues/events',
    what: 'the events of issues and pull requests',
    page: changePage,
    relevantUntil: (change) => change.created_at,
  });

export const pullRequestsOpened = ({ events }: Sweep, pulls: Pull[], changes: Change[]): Sighting[] => [
  ...pulls.flatMap((pull) => (pull.draft ? [] : sighted(pull.created_at, events.pullRequestReady(pull)))),
  ...changes.flatMap(({ event, issue, created_at }) =>
    event === 'ready_for_review' && issue ? sighted(created_at, events.pullRequestReady(issue)) : [],
  ),
];

export const reviewsRequested = ({ events }: Sweep, pulls: Pull[], changes: Change[]): Sighting[] =>
  changes.flatMap((change) => {
    const pull = change.event === 'review_requested' && pulls.find(({ number }) => number === change.issue?.number);
    // Its key would change with the next push, which is no new request.
    const sighting = { at: change.created_at, identity: `request ${change.id}` };
    return pull ? events.reviewRequested(pull, change).map((event) => ({ ...sighting, event })) : [];
  });

export async function reviewsSubmitted(sweep: Sweep, pulls: Pull[]): Promise<Sighting[]> {
  const updated = pulls.filter((pull) => pull.updated_at >= sweep.from);
  const sightings = updated.map(async ({ number }) => {
    const reviews = await sweep.read({
      path: `pulls/${number}/reviews`,
      what: `reviews of #${number}`,
      page: reviewPage,
    });
    return reviews.flatMap((review) => sighted(review.submitted_at ?? 0, sweep.events.review(number, review)));
  });
  return (await Promise.all(sightings)).flat();
}
