import { join } from 'node:path';
import type { BranchPublisher } from '../../ports/publisher.ts';
import type { GitAuthorization, Repository } from '../../ports/repository.ts';
import { type GitOptions, git, parseRefs } from './git.ts';

const PUSH_TIMEOUT_MS = 600_000;
// Beavers keeps its own files private, but what it adds to a person's repository should look like the rest.
const LOCAL_RECEIVER = '--receive-pack=umask 022 && git receive-pack';

export function gitBranchPublisher(stages: string, authorize: GitAuthorization): BranchPublisher {
  async function reach(
    repository: Repository,
    changesCi = false,
  ): Promise<[address: string, access: Omit<GitOptions, 'cwd'>]> {
    return repository.kind === 'hosted'
      ? [repository.cloneUrl, { authorization: await authorize(repository.name, { changesCi }) }]
      : [repository.path, { userConfig: true }];
  }

  return {
    async push({ repository, stage, branch, commit, changesCi }) {
      const [address, access] = await reach(repository, changesCi);
      const ref = `refs/heads/${branch}`;
      // A lease on nothing: the push is refused if the branch exists at any other commit.
      const flags = [`--force-with-lease=${ref}:`, ...(repository.kind === 'folder' ? [LOCAL_RECEIVER] : [])];
      const options = { ...access, cwd: join(stages, stage), timeoutMs: PUSH_TIMEOUT_MS };
      await git(['push', '--quiet', '--no-signed', ...flags, '--', address, `${commit}:${ref}`], options);
    },

    async readBack(repository, branch) {
      const [address, access] = await reach(repository);
      const ref = `refs/heads/${branch}`;
      return parseRefs(await git(['ls-remote', '--heads', '--', address, ref], { ...access, cwd: stages })).get(ref);
    },
  };
}
