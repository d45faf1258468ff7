import type { ExistingPullRequest, OrderItem } from '../../../ports/change.ts';
import type { ForgeReader } from '../../../ports/forge-reader.ts';
import type { PullRequestLog } from '../../../ports/pull-request-log.ts';
import type { HostedRepository } from '../../../ports/repository.ts';
import type { Trigger } from '../../../ports/trigger.ts';
import type { People } from './people.ts';

export interface ExistingParts {
  forge: ForgeReader | undefined;
  pullRequestLog: Pick<PullRequestLog, 'inThread' | 'isOwn'>;
  people: People;
  trigger: Trigger;
}

/** The open pull request that an item adds to, with its base: the one that it names, else this thread's latest. */
export async function existingFor(
  { forge, pullRequestLog, people, trigger }: ExistingParts,
  { pullRequest: named, base }: OrderItem,
  { name: repo, defaultBranch }: HostedRepository,
): Promise<{ existing: ExistingPullRequest; base: string } | undefined> {
  if (named === 'new') return undefined;
  const number = named ?? (await pullRequestLog.inThread(trigger)).find((each) => each.repo === repo)?.number;
  if (number === undefined) return undefined;
  const pull = await forge?.pullRequest(repo, number);
  const own = await pullRequestLog.isOwn(repo, number);
  const otherBase = base?.trim() && base.trim() !== pull?.base;
  if (named === undefined && (pull?.state !== 'open' || otherBase)) return undefined;

  const refuse = (why: string) => new Error(`${repo}#${number} ${why}.`);
  if (!pull) throw refuse('is not a pull request');
  if (pull.state !== 'open') throw refuse(`is ${pull.state}. Leave pullRequest out, to open a new one`);
  if (otherBase) throw refuse(`goes into ${pull.base}. Leave base out`);
  if (pull.fromFork) throw refuse('comes from a fork, which I cannot push to');
  if (pull.branch === defaultBranch) throw refuse(`comes from ${defaultBranch}, which I never push to`);
  if (!own && trigger.origin === 'terminal') throw refuse(`needs the approval of its author ${pull.author}, in Slack`);
  if (!own && people.withLogin(pull.author).length === 0) {
    throw refuse(
      `needs the approval of its author ${pull.author}, whom [people] in beavers.toml does not link to anyone`,
    );
  }
  const existing = {
    number,
    url: pull.url,
    branch: pull.branch,
    draft: pull.draft,
    author: own ? undefined : pull.author,
  };
  return { existing, base: pull.base };
}
