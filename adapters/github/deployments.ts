import { z } from 'zod';
import type { Deployment, DeploymentQuery, Listing } from '../../ports/forge-reader.ts';
import type { GetClient } from './get-client.ts';
import { repoPath } from './names.ts';
import { login, optionalText } from './shapes.ts';

const deploymentPage = z.array(
  z.object({
    id: z.number(),
    environment: z.string(),
    ref: z.string(),
    sha: z.string(),
    creator: login,
    created_at: z.string(),
  }),
);

const statusPage = z.array(
  z
    .object({
      state: z.string(),
      created_at: z.string(),
      description: optionalText,
      log_url: optionalText,
      environment_url: optionalText,
    })
    .transform((json) => ({
      state: json.state,
      at: json.created_at,
      summary: json.description,
      url: json.log_url ?? json.environment_url,
    })),
);

export async function readDeployments(
  client: GetClient,
  { repo, environment, page, pageSize }: DeploymentQuery,
  signal: AbortSignal,
): Promise<Listing<Deployment>> {
  const read = { target: repo, path: `${repoPath(repo)}/deployments`, subject: `deployments in ${repo}`, signal };
  const query = { environment, page, per_page: pageSize };
  const { items, more } = await client.list({ ...read, query }, deploymentPage, pageSize);
  const withStatus = items.map(async (json): Promise<Deployment> => {
    const latest = { ...read, path: `${read.path}/${json.id}/statuses`, query: { per_page: 1 } };
    const [status] = await client.one(latest, statusPage);
    return {
      environment: json.environment,
      ref: json.ref,
      commit: json.sha,
      author: json.creator,
      createdAt: json.created_at,
      status,
    };
  });
  return { items: await Promise.all(withStatus), more };
}
