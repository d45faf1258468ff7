import type { Snapshot } from '../../../../ports/code-reader.ts';
import type { PullRequestFacts } from '../../../../ports/forge-reader.ts';
import type { JobParts } from '../parts.ts';
import type { Subject } from './record.ts';

const DEFAULT_BRANCH_DEPTH = 1000;

export interface Whereabouts {
  /** Where its failure is told: a channel, or people. */
  places: string[];
  onDefault: boolean;
  pullRequest?: PullRequestFacts;
  branch?: string;
}

/** A commit and those before it on its own branch, leaving out what merges brought in. */
export async function* lineage(snapshot: Snapshot, from: string | undefined, depth: number): AsyncGenerator<string> {
  let commit = from;
  for (let count = 0; commit && count < depth; count++) {
    yield commit;
    commit = await snapshot.resolve(`${commit}^`);
  }
}

async function isOnDefault(snapshot: Snapshot, commit: string): Promise<boolean> {
  const tip = snapshot.branches.get(snapshot.defaultBranch);
  for await (const each of lineage(snapshot, tip, DEFAULT_BRANCH_DEPTH)) if (each === commit) return true;
  return false;
}

async function linkedTo({ delegation, chat, policy }: JobParts, logins: (string | undefined)[]): Promise<string[]> {
  const linked = logins.map((login) => (login ? delegation.ordering.people.withLogin(login) : []));
  const people = linked.find((each) => each.length > 0) ?? [];
  const audiences = await Promise.all(people.map((person) => chat.audienceAt(person)));
  return audiences.filter(({ external }) => !external || policy.access.shared_channels).map(({ place }) => place);
}

export async function locate(
  parts: JobParts,
  { repo, commit }: Subject,
  { snapshot, channel, signal }: { snapshot: Snapshot; channel: string; signal: AbortSignal },
): Promise<Whereabouts> {
  if (await isOnDefault(snapshot, commit))
    return { places: [channel], onDefault: true, branch: snapshot.defaultBranch };
  const published = await parts.delegation.ordering.pullRequestLog.ofCommit(repo, commit);
  // The thread that it came from hears of it already.
  if (published.some(({ trigger }) => trigger.origin === 'slack')) return { places: [], onDefault: false };

  const { author, pullRequests = [], branches = [] } = (await parts.forge.commit(repo, commit, signal)) ?? {};
  const [pullRequest] = pullRequests;
  // In a fork, anyone can put anyone's address on a commit.
  const places = await linkedTo(parts, [pullRequest?.fromFork ? undefined : author, pullRequest?.author]);
  return { places, onDefault: false, pullRequest, branch: branches[0] };
}
