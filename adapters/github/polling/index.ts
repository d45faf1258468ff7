import { LRUCache } from 'lru-cache';
import type { ForgeEvent, PollEvents } from '../../../ports/forge-events.ts';
import type { GetClient, Page } from '../get-client.ts';
import { unlessPullRequestsAreOff } from '../repositories.ts';
import { checkWatcher, WATCHED_FOR_MS } from './checks.ts';
import { digestOf, readCursor, writeCursor } from './cursor.ts';
import { commentsMade, issuesOpened } from './issues.ts';
import { pullRequestsOpened, recentChanges, recentPulls, reviewsRequested, reviewsSubmitted } from './pull-requests.ts';
import { type Sighting, Sweep } from './sweep.ts';

/** Each poll looks this far behind the last, since an item can reach a list well after the time that it bears. */
const OVERLAP_MS = 5 * 60_000;
/** Keeps the cursor small. What a burst pushes out is reported again, under the same key. */
const MOST_REMEMBERED = 200;
const CACHED_CHARACTERS = 20_000_000;

export function eventPoller(client: GetClient): PollEvents {
  const cache = new LRUCache<string, Page<unknown>>({
    maxSize: CACHED_CHARACTERS,
    sizeCalculation: (page, address) => JSON.stringify(page).length + address.length,
  });
  const checksEnded = checkWatcher();

  async function look(sweep: Sweep, kinds: readonly ForgeEvent['kind'][]): Promise<Sighting[]> {
    const wants = (...some: ForgeEvent['kind'][]) => some.some((kind) => kinds.includes(kind));
    const orNone = unlessPullRequestsAreOff(client, sweep.repo);
    // In this order, so that each pull request that has changed is in the second list.
    const changes = wants('pull request opened', 'review requested') ? await recentChanges(sweep).catch(orNone) : [];
    const needsPulls = wants('pull request opened', 'review requested', 'review', 'check');
    const pulls = needsPulls ? await recentPulls(sweep, wants('check') ? WATCHED_FOR_MS : 0).catch(orNone) : [];
    const finders: Record<ForgeEvent['kind'], () => Sighting[] | Promise<Sighting[]>> = {
      check: () => checksEnded(sweep, pulls),
      'issue opened': () => issuesOpened(sweep),
      'pull request opened': () => pullRequestsOpened(sweep, pulls, changes),
      'review requested': () => reviewsRequested(sweep, pulls, changes),
      comment: () => commentsMade(sweep).catch(orNone),
      review: () => reviewsSubmitted(sweep, pulls),
    };
    return (await Promise.all([...new Set(kinds)].map((kind) => finders[kind]()))).flat();
  }

  return async ({ repo, kinds, cursor, since }) => {
    const last = readCursor(cursor);
    const sweep = new Sweep(client, cache, repo, last ?? { since });
    const recent = (await look(sweep, kinds))
      .filter(({ at }) => at >= sweep.from)
      .sort((one, other) => one.at - other.at);
    const news = recent.filter(({ identity }) => !last?.reported.includes(digestOf(identity)));

    const from = Math.max(sweep.from, sweep.now - OVERLAP_MS);
    const reported = recent.filter(({ at }) => at >= from).map(({ identity }) => digestOf(identity));
    return {
      events: [...new Map(news.map(({ event }) => [event.key, event])).values()],
      cursor: writeCursor({ from, reported: reported.slice(-MOST_REMEMBERED) }),
    };
  };
}
