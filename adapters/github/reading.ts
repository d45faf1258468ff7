import type { SettingCheck } from '../../ports/check.ts';
import type { PollEvents } from '../../ports/forge-events.ts';
import type { ForgeReader } from '../../ports/forge-reader.ts';
import type { GitAuthorization, RepositoryHost } from '../../ports/repository.ts';
import { accountReader } from './accounts.ts';
import { changedFilesReader } from './changed-files.ts';
import { checkReader } from './checks.ts';
import { commitReader } from './commits.ts';
import { createCredentials, gitAuthorizationFrom } from './credentials.ts';
import { readDeployments } from './deployments.ts';
import { createGetClient } from './get-client.ts';
import { searchIssues } from './issue-search.ts';
import { readIssue, readPullRequest } from './issues.ts';
import { eventPoller } from './polling/index.ts';
import { labelReader, repositoryHost } from './repositories.ts';
import { reviewReader } from './reviews.ts';
import { checkSettings } from './setting-check.ts';
import type { GitHubSettings, Grant } from './settings.ts';

const READ_ONLY: Grant = {
  required: { contents: 'read' },
  optional: ['metadata', 'pull_requests', 'issues', 'checks', 'statuses', 'actions', 'deployments'],
  reach: 'owner',
};

interface GitHubReader {
  host: RepositoryHost;
  forge: ForgeReader;
  poll: PollEvents;
  gitAuthorization: GitAuthorization;
  /** Takes `owner/name` and `owner/*` entries. */
  check(repos: string[]): Promise<SettingCheck>;
}

/** Everything here goes through a client that can only GET. Under an App, its token cannot write either. */
export function connectGitHubReader(settings: GitHubSettings): GitHubReader {
  const credentials = createCredentials(settings, READ_ONLY);
  const client = createGetClient(settings, credentials);
  const host = repositoryHost(client, settings.auth.kind);
  return {
    host,
    forge: {
      searchIssues: (search, signal) => searchIssues(client, search, signal),
      issue: (repo, number, signal) => readIssue(client, repo, number, signal),
      pullRequest: (repo, number) => readPullRequest(client, repo, number),
      review: reviewReader(client),
      changedFiles: changedFilesReader(client),
      commit: commitReader(client),
      labels: labelReader(client),
      account: accountReader(client),
      ...checkReader(client),
      deployments: (query, signal) => readDeployments(client, query, signal),
    },
    poll: eventPoller(client),
    gitAuthorization: gitAuthorizationFrom(credentials),
    check: (repos) => checkSettings(host, repos, settings.apiUrl),
  };
}
