import { z } from 'zod';
import type { PullRequestPublisher } from '../../ports/publisher.ts';
import type { GitAuthorization } from '../../ports/repository.ts';
import { createCredentials, gitAuthorizationFrom } from './credentials.ts';
import { refusedWith } from './failure.ts';
import { createGetClient } from './get-client.ts';
import { ownerOf, repoPath } from './names.ts';
import type { GitHubSettings, Grant } from './settings.ts';
import { pullSchema } from './shapes.ts';
import { createOctokit, send } from './transport.ts';

/** Without `workflows`, so GitHub refuses a push that changes what CI runs with the repository's secrets. */
const PUBLISHING: Grant = {
  required: { contents: 'write', pull_requests: 'write' },
  optional: ['metadata'],
  reach: 'repository',
};

interface GitHubPublisher {
  pullRequests: PullRequestPublisher;
  gitAuthorization: GitAuthorization;
}

export function connectGitHubPublisher(settings: GitHubSettings): GitHubPublisher {
  const credentials = createCredentials(settings, PUBLISHING);
  const client = createGetClient(settings, credentials);
  const octokit = createOctokit(settings);

  const pullRequests: PullRequestPublisher = {
    async open({ repo, branch, base, title, body, draft }) {
      const token = await credentials.token(repo);
      try {
        const { data } = await send(octokit, settings, {
          method: 'POST',
          path: `${repoPath(repo)}/pulls`,
          subject: `a pull request from ${branch} into ${base} in ${repo}`,
          body: { head: branch, base, title, body, draft },
          reply: z.object({ number: z.number() }),
          token,
        });
        return data.number;
      } catch (error) {
        if (refusedWith(error, 401)) credentials.discard(token);
        if (!refusedWith(error, 422) || !/draft pull requests are not supported/i.test(error.message)) throw error;
        throw new Error(
          `${repo} does not allow draft pull requests on its GitHub plan, so none was opened. Open one from ${branch} by hand, or move to a plan with drafts.`,
        );
      }
    },

    async find(repo, branch) {
      const query = { head: `${ownerOf(repo)}:${branch}`, state: 'all', sort: 'created', direction: 'desc' };
      const read = { target: repo, path: `${repoPath(repo)}/pulls`, query, subject: `pull requests in ${repo}` };
      // GitHub lists everything when it cannot use the filter.
      return (await client.one(read, z.array(pullSchema))).find(({ head }) => head.ref === branch)?.number;
    },

    async readBack(repo, number) {
      const read = { target: repo, path: `${repoPath(repo)}/pulls/${number}`, subject: `${repo}#${number}` };
      const { html_url, head, base, state, draft } = await client.one(read, pullSchema);
      return { number, url: html_url, head: head.sha, base: base.ref, state, draft };
    },
  };

  return { pullRequests, gitAuthorization: gitAuthorizationFrom(credentials) };
}
