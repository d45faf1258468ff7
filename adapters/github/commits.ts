import { z } from 'zod';
import type { ForgeReader } from '../../ports/forge-reader.ts';
import { refusedWith } from './failure.ts';
import type { GetClient, Read } from './get-client.ts';
import { readIn } from './names.ts';
import { unlessPullRequestsAreOff } from './repositories.ts';
import { optionalText, pullSchema, toFacts } from './shapes.ts';

const PULL_REQUESTS_SEARCHED = 500;

/** An author with no account is null, or an empty object. */
const commitSchema = z.object({ sha: z.string(), author: z.object({ login: optionalText }).nullish() });
const branchList = z.array(z.object({ name: z.string() }).transform((branch) => branch.name));

export const commitReader =
  (client: GetClient): ForgeReader['commit'] =>
  async (repo, commit, signal) => {
    const at = (path: string, what: string, query: Read['query'] = {}) => ({
      ...readIn(repo, path, what),
      query,
      signal,
    });
    const path = `commits/${encodeURIComponent(commit)}`;
    // The pages are of its diff, which is not needed.
    const found = await client.one(at(path, `commit ${commit}`, { per_page: 1 }), commitSchema).catch((error) => {
      if (!refusedWith(error, 404, 422)) throw error;
    });
    if (!found) return undefined;

    // A commit's own list of pull requests leaves out those from forks.
    const open = at('pulls', 'pull requests', { state: 'open', sort: 'updated', direction: 'desc' });
    const [pulls, branches] = await Promise.all([
      client
        .list(open, z.array(pullSchema), PULL_REQUESTS_SEARCHED)
        .then(({ items }) => items, unlessPullRequestsAreOff(client, repo)),
      client.one(at(`${path}/branches-where-head`, 'branches'), branchList),
    ]);
    const pullRequests = pulls.map(toFacts).filter(({ head }) => head === found.sha);
    return { author: found.author?.login, pullRequests, branches };
  };
