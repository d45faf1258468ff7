import type { Clock } from '../../../ports/clock.ts';
import type { ForgeReader } from '../../../ports/forge-reader.ts';
import type { Log } from '../../../ports/log.ts';
import type { Publisher } from '../../../ports/publisher.ts';
import type { Publication, PullRequestLog } from '../../../ports/pull-request-log.ts';
import { HOUR_MS } from '../../durations.ts';
import { messageOf } from '../../text.ts';
import type { CiNews } from './news.ts';
import { type CiVerdict, ciVerdict } from './verdict.ts';

export interface CiWatchParts {
  forge: ForgeReader;
  publisher: Publisher;
  pullRequestLog: PullRequestLog;
  clock: Clock;
  log: Log;
  /** Safe to repeat. */
  tell(news: CiNews): Promise<void>;
}

interface Look {
  at: number;
  saw?: string;
  told?: CiVerdict;
}

const GIVE_UP_MS = { none: HOUR_MS, running: 24 * HOUR_MS };
const LONGEST_PAUSE_MS = 10 * 60_000;
const READ_MS = 60_000;

/** Asks GitHub about each published commit until its CI ends, less often as it grows older. */
export class CiWatch {
  readonly #parts: CiWatchParts;
  readonly #lastLooks = new Map<string, Look>();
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
    const { pullRequestLog, clock } = this.#parts;
    const key = `${publication.repo}#${publication.number}@${publication.commit}`;
    const [now, last] = [clock.now(), this.#lastLooks.get(key)];
    const age = now - publication.at;
    if (last && now - last.at < Math.min(age / 20, LONGEST_PAUSE_MS)) return;
    const look = { ...last, at: now };
    this.#lastLooks.set(key, look);

    const isOver = await this.#read(publication, look, age).catch((error) => {
      // A repository that can no longer be read must not be asked about for ever.
      if (age < 2 * GIVE_UP_MS.running) throw error;
      return true;
    });
    if (!isOver) return;
    await pullRequestLog.stopWatching({ ...publication, awaitsCi: publication.awaitsCi && look.told !== 'passed' });
    this.#lastLooks.delete(key);
  }

  /** Says whether there is nothing more to wait for. After a failure there is, since someone may run the job again. */
  async #read(publication: Publication, look: Look, age: number): Promise<boolean> {
    const { forge, publisher, tell } = this.#parts;
    const { repo, number, commit, awaitsCi } = publication;
    const { checks, gaps } = await forge.checks(repo, commit, AbortSignal.timeout(READ_MS));
    const verdict = ciVerdict(checks);
    const before = look.saw;
    look.saw = JSON.stringify(checks.map(({ name, state }) => [name, state]).sort());
    const isLate = age > GIVE_UP_MS[verdict === 'none' ? 'none' : 'running'];
    // Seen twice, since one workflow can end before the next is listed.
    const hasEnded = verdict !== 'none' && verdict !== 'running' && look.saw === before;
    if (!(hasEnded || isLate) || look.told === verdict) return isLate;

    const pull = await forge.pullRequest(repo, number);
    const outdated = pull?.head !== commit;
    if (pull?.state !== 'open' || (!awaitsCi && (outdated || verdict === 'none'))) return true;
    const proven = !outdated && awaitsCi && verdict === 'passed' && gaps.length === 0;
    const readied = proven
      ? await publisher.pullRequests.setDraft(repo, number, false).then(() => true as const, messageOf)
      : undefined;
    await tell({ publication, verdict, checks, gaps, url: pull.url, outdated, readied });
    look.told = verdict;
    return isLate || outdated || verdict === 'passed';
  }
}
