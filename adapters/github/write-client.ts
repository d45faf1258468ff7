import { createCredentials } from './credentials.ts';
import { refusedWith } from './failure.ts';
import { createGetClient } from './get-client.ts';
import type { GitHubSettings, Grant } from './settings.ts';
import { type Call, createOctokit, send } from './transport.ts';

export type WriteClient = ReturnType<typeof createWriteClient>;

/** Under an App, its tokens are for one repository and hold these permissions alone. */
export function createWriteClient(settings: GitHubSettings, required: Grant['required']) {
  const credentials = createCredentials(settings, { required, optional: ['metadata'], reach: 'repository' });
  const octokit = createOctokit(settings);

  return {
    ...createGetClient(settings, credentials),
    credentials,

    /** A write is repeated only when GitHub turned its token away, since then it cannot have taken effect. */
    async write<Data>(repo: string, call: Call<Data>): Promise<Data> {
      const sendWith = async (token: string) => (await send(octokit, settings, { ...call, token })).data;
      const token = await credentials.token(repo);
      return sendWith(token).catch(async (error) => {
        if (!refusedWith(error, 401) || !credentials.discard(token)) throw error;
        return sendWith(await credentials.token(repo));
      });
    },
  };
}
