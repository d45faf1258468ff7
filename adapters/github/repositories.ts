import { z } from 'zod';
import type { ForgeReader } from '../../ports/forge-reader.ts';
import type { HostedRepository, RepositoryHost } from '../../ports/repository.ts';
import { refusedWith } from './failure.ts';
import type { GetClient, Read } from './get-client.ts';
import { ownerOf, readIn, repoPath, sameName } from './names.ts';
import type { GitHubSettings } from './settings.ts';

const MOST_LABELS = 1000;

const repositorySchema = z
  .object({
    full_name: z.string(),
    clone_url: z.string(),
    html_url: z.string(),
    default_branch: z.string(),
    private: z.boolean(),
  })
  .transform(
    (json): HostedRepository => ({
      kind: 'hosted',
      name: json.full_name,
      cloneUrl: json.clone_url,
      webUrl: json.html_url,
      defaultBranch: json.default_branch,
      private: json.private,
    }),
  );
const repositoryPage = z.array(repositorySchema);
const installationPage = z.object({ repositories: repositoryPage }).transform((page) => page.repositories);
const labelPage = z.array(z.object({ name: z.string() }).transform((label) => label.name));

/** For `catch`: a repository with pull requests switched off answers their lists with a 404, as if it were missing. */
export const unlessPullRequestsAreOff =
  (client: GetClient, repo: string) =>
  async (error: unknown): Promise<never[]> => {
    if (!refusedWith(error, 404)) throw error;
    const read = { target: repo, path: repoPath(repo), subject: `the repository ${repo}` };
    const { has_pull_requests } = await client.one(read, z.object({ has_pull_requests: z.boolean().default(true) }));
    if (has_pull_requests) throw error;
    return [];
  };

export const labelReader =
  (client: GetClient): ForgeReader['labels'] =>
  async (repo, signal) =>
    (await client.list({ ...readIn(repo, 'labels', 'labels'), signal }, labelPage, MOST_LABELS)).items;

export function repositoryHost(client: GetClient, authKind: GitHubSettings['auth']['kind']): RepositoryHost {
  async function reachable(owner: string): Promise<HostedRepository[]> {
    const all = async (path: string, page: z.ZodType<HostedRepository[]>, query: Read['query'] = {}) =>
      (await client.list({ target: owner, subject: `the owner ${owner}`, path, query }, page, Infinity)).items;

    if (authKind === 'app') return all('/installation/repositories', installationPage);
    try {
      return await all(`/orgs/${owner}/repos`, repositoryPage);
    } catch (error) {
      if (!refusedWith(error, 404)) throw error;
    }
    // A person's listing leaves out private repositories. Those are in the token's own, if it belongs to a person.
    const own = all('/user/repos', repositoryPage, { visibility: 'private', affiliation: 'owner,collaborator' }).catch(
      (error: unknown) => (refusedWith(error, 403) ? [] : Promise.reject(error)),
    );
    return (await Promise.all([all(`/users/${owner}/repos`, repositoryPage), own])).flat();
  }

  return {
    describe: async (repo) =>
      client.one({ target: repo, path: repoPath(repo), subject: `the repository ${repo}` }, repositorySchema),

    async list(owner) {
      const owned = (await reachable(ownerOf(owner))).filter(({ name }) => sameName(ownerOf(name), owner));
      return [...new Map(owned.map((repository) => [repository.name, repository])).values()];
    },
  };
}
