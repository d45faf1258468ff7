import { z } from 'zod';
import type { BranchPublisher, Push } from '../../ports/publisher.ts';
import type { StagedChanges } from '../../ports/staged-changes.ts';
import { commitMaker } from './git-data.ts';
import { repoPath } from './names.ts';
import { patiently } from './transport.ts';
import type { WriteClient } from './write-client.ts';

function moveBranch(client: WriteClient, { repository: { name }, branch, addsToBranch }: Push, sha: string) {
  const refs = `${repoPath(name)}/git/refs`;
  const call = { subject: `the branch ${branch} in ${name}`, reply: z.object({ ref: z.string() }) };
  const path = `${refs}/heads/${branch.split('/').map(encodeURIComponent).join('/')}`;
  return addsToBranch
    ? client.write(name, { ...call, method: 'PATCH', path, body: { sha, force: false } })
    : client.write(name, { ...call, method: 'POST', path: refs, body: { ref: `refs/heads/${branch}`, sha } });
}

/** An App can have no signing key, but GitHub signs the commits that it makes for one. Folders stay with git. */
export function appBranches(
  clientFor: (need: { changesCi: boolean }) => WriteClient,
  overGit: BranchPublisher,
  staged: StagedChanges,
): BranchPublisher {
  async function publish(change: Push): Promise<string> {
    const client = clientFor(change);
    const plans = await staged.plans(change);
    await staged.expectUnmoved(change);
    const make = commitMaker(client, change.repository.name, (id) => staged.blob(change, id));
    let head = change.start;
    for (const plan of plans) head = await make(plan, head);
    await patiently(async () => {
      // The API takes any fast-forward, even of a branch that someone wound back during the upload.
      await staged.expectUnmoved(change);
      await moveBranch(client, change, head);
    }).catch(async (error: unknown) => {
      await staged.expectUnmoved(change);
      throw error;
    });
    return head;
  }

  return {
    ...overGit,
    find: (change) => (change.repository.kind === 'hosted' ? staged.findCopy(change) : overGit.find(change)),

    async push(change) {
      if (change.repository.kind !== 'hosted') return overGit.push(change);
      return publish(change).catch(async (error: unknown) => {
        // What moved the branch may be an earlier attempt, or this one if its reply was lost.
        return (await staged.findCopy(change)) ?? Promise.reject(error);
      });
    },
  };
}
