import { join } from 'node:path';
import type { BranchPublisher, Push } from '../../ports/publisher.ts';
import type { GitAuthorization } from '../../ports/repository.ts';
import type { Author } from '../../ports/staging.ts';
import { commitsOnTopOf } from './commits.ts';
import { GitError, git } from './git.ts';
import { expectTip, remoteBranches } from './remote-branch.ts';

// Beavers keeps its own files private, but what it adds to a person's repository should look like the rest.
const LOCAL_RECEIVER = '--receive-pack=umask 022 && git receive-pack';
const UNSIGNED = /verified signatures|unverified commit|must be signed/i;

export function gitBranchPublisher(
  stages: string,
  authorize: GitAuthorization,
  author?: (repo: string) => Promise<Author | undefined>,
): BranchPublisher {
  const { reach, readBack, fetchMoved } = remoteBranches(stages, authorize);

  async function find(change: Push): Promise<string | undefined> {
    const tip = await fetchMoved(change);
    if (!tip) return undefined;
    const cwd = join(stages, change.stage);
    const missing = await git(['rev-list', '--max-count=1', `${tip}..${change.commit}`, '--'], { cwd });
    return missing ? undefined : change.commit;
  }

  return {
    author: async (repository) => (repository.kind === 'hosted' ? author?.(repository.name) : undefined),
    find,
    readBack,

    async push(change) {
      const { repository, branch, commit, start } = change;
      const cwd = join(stages, change.stage);
      const ref = `refs/heads/${branch}`;
      // With commits on top of `start`, a lease forces nothing. Unlike a plain push, it refuses a branch that was
      // deleted or wound back.
      await commitsOnTopOf(cwd, start, commit);
      const lease = `--force-with-lease=${ref}:${change.addsToBranch ? start : ''}`;
      const flags = ['--quiet', '--no-signed', lease, ...(repository.kind === 'folder' ? [LOCAL_RECEIVER] : [])];
      try {
        await reach(repository, cwd, ['push', ...flags], `${commit}:${ref}`, change.changesCi);
        return commit;
      } catch (error) {
        if (!(error instanceof GitError) || !/\[(remote )?rejected\]/.test(error.message)) throw error;
        if (await find(change)) return commit;
        expectTip(change, await readBack(repository, branch));
        if (!UNSIGNED.test(error.message)) throw error;
        throw new Error(
          `The rules of ${branch} in ${repository.name} take only commits with verified signatures. Set BEAVERS_SIGNING_KEY to an SSH private key, and add its public key as a signing key to the account that Beavers pushes as.`,
        );
      }
    },
  };
}
