import type { Clock } from '../../../ports/clock.ts';
import type { ForgeReader } from '../../../ports/forge-reader.ts';
import type { Log } from '../../../ports/log.ts';
import type { Publisher } from '../../../ports/publisher.ts';
import type { Publication, PullRequestLog } from '../../../ports/pull-request-log.ts';
import { messageOf } from '../../text.ts';
import type { CiNews } from './news.ts';
import { ciVerdict } from './verdict.ts';

export interface CiWatchParts {
  forge: ForgeReader;
  publisher: Publisher;
  pullRequestLog: PullRequestLog;
  clock: Clock;
  log: Log;
  /** Safe to repeat. */
  tell(news: CiNews): Promise<void>;
}

const HOUR_MS = 3_600_000;
const GIVE_UP_MS = { none: HOUR_MS, running: 24 * HOUR_MS };
const LONGEST_PAUSE_MS = 10 * 60_000;
const READ_MS = 60_000;

/** Asks GitHub about each published commit until its CI ends, less often as it grows older. */
export class CiWatch {
  readonly #parts: CiWatchParts;
  readonly #lastLooks = new Map<string, { at: number; saw?: string }>();
  #looking = false;

  constructor(parts: CiWatchParts) {
    this.#parts = parts;
  }

  /** It never rejects. */
  async look(): Promise<void> {
    const { pullRequestLog, log } = this.#parts;
    if (this.#looking) return;
    this.#looking = true;
    for (const publication of await pullRequestLog.watched().catch(() => [])) {
      await this.#lookAt(publication).catch((error) => log.warn(`The CI of ${publication.repo} was not read`, error));
    }
    this.#looking = false;
  }

  async #lookAt(publication: Publication): Promise<void> {
    const { forge, pullRequestLog, clock } = this.#parts;
    const { repo, number, commit, at } = publication;
    const key = `${repo}#${number}@${commit}`;
    const [now, last] = [clock.now(), this.#lastLooks.get(key)];
    if (last && now - last.at < Math.min((now - at) / 20, LONGEST_PAUSE_MS)) return;
    this.#lastLooks.set(key, { at: now });

    const finish = async (work: Promise<void>) => {
      // A repository that can no longer be read must not be asked about for ever.
      await work.catch((error) => (now - at > 2 * GIVE_UP_MS.running ? undefined : Promise.reject(error)));
      await pullRequestLog.stopWatching(publication);
      this.#lastLooks.delete(key);
    };
    const reading = forge.checks(repo, commit, AbortSignal.timeout(READ_MS));
    const found = await reading.catch(() => undefined);
    if (!found) return finish(reading.then(() => {}));

    const verdict = ciVerdict(found.checks);
    const saw = JSON.stringify(found.checks.map(({ name, state }) => [name, state]).sort());
    this.#lastLooks.set(key, { at: now, saw });
    // Seen twice, since one workflow can end before the next is listed.
    const ended = verdict === 'none' || verdict === 'running' ? now - at > GIVE_UP_MS[verdict] : saw === last?.saw;
    if (ended) await finish(this.#conclude({ publication, verdict, ...found }));
  }

  async #conclude(news: Omit<CiNews, 'url'>): Promise<void> {
    const { forge, publisher, tell } = this.#parts;
    const { repo, number, commit, awaitsCi } = news.publication;
    const pull = await forge.pullRequest(repo, number);
    const isCurrent = pull?.state === 'open' && pull.head === commit;
    if (!pull || (news.verdict === 'none' && !awaitsCi) || (!isCurrent && (pull.state !== 'open' || !awaitsCi))) return;

    const proven = isCurrent && awaitsCi && news.verdict === 'passed' && news.gaps.length === 0;
    const readied = proven
      ? await publisher.pullRequests.setDraft(repo, number, false).then(() => true as const, messageOf)
      : undefined;
    await tell({ ...news, url: pull.url, outdated: !isCurrent, readied });
  }
}
