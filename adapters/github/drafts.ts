import { z } from 'zod';
import { GitHubFailure } from './failure.ts';
import type { Read } from './get-client.ts';
import { apiUrlOf, type GitHubSettings } from './settings.ts';
import type { WriteClient } from './write-client.ts';

const pullNode = z.object({ node_id: z.string().default(''), draft: z.boolean().default(false) });
const graphqlReply = z.object({ errors: z.array(z.object({ message: z.string() })).default([]) });

/** REST cannot change this. GraphQL wants `contents: write` for it too, and refuses with a status of 200. */
export async function setDraft(settings: GitHubSettings, client: WriteClient, pull: Read, draft: boolean) {
  const now = await client.one(pull, pullNode);
  if (now.draft === draft) return;
  const mutation = draft ? 'convertPullRequestToDraft' : 'markPullRequestReadyForReview';
  const subject = `marking ${pull.subject} as ${draft ? 'a draft' : 'ready for review'}`;
  const { errors } = await client.write(pull.target, {
    method: 'POST',
    // An Enterprise Server has /api/graphql beside /api/v3.
    path: `${apiUrlOf(settings).replace(/\/v3$/, '')}/graphql`,
    subject,
    body: {
      query: `mutation($id: ID!) { ${mutation}(input: {pullRequestId: $id}) { pullRequest { isDraft } } }`,
      variables: { id: now.node_id },
    },
    reply: graphqlReply,
  });
  if (errors.length === 0) return;
  const reason = errors.map(({ message }) => message).join('; ');
  throw new GitHubFailure(`GitHub refused ${subject} (${reason.slice(0, 500)}). Do it on the pull request's page.`);
}
