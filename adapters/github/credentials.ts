import type { GitAuthorization } from '../../ports/repository.ts';
import { GitHubFailure } from './failure.ts';
import type { GitHubSettings, Grant } from './settings.ts';

/** `target` is `owner` or `owner/name`. */
export interface Credentials {
  token(target: string): Promise<string>;
  /** Drops a token that GitHub rejected. False when no other can be had. */
  discard(token: string): boolean;
}

export function createCredentials(settings: GitHubSettings, grant: Grant): Credentials {
  const { auth } = settings;
  if (auth.kind === 'token') return { token: async () => sendable(auth.token), discard: () => false };

  const discarded = new Set<string>();
  let app: Promise<(target: string) => Promise<string>> | undefined;
  return {
    async token(target) {
      app ??= import('./app-tokens.ts').then(({ appTokens }) => appTokens(settings, auth, grant, discarded));
      return (await app)(target);
    },
    discard(token) {
      discarded.add(token);
      return true;
    },
  };
}

/** Left to fetch, this fault would look like an outage, and its message would quote the token. */
function sendable(token: string): string {
  if (/^[!-~]+$/.test(token)) return token;
  throw new GitHubFailure('GITHUB_TOKEN is empty, or holds a space or a stray character. Copy the token again.');
}

const basic = (token: string) => `Basic ${Buffer.from(`x-access-token:${token}`).toString('base64')}`;

export const gitAuthorizationFrom =
  (credentials: Credentials): GitAuthorization =>
  async (repo, need) => {
    const token = await credentials.token(repo);
    const replace = need?.rejected === basic(token) && credentials.discard(token);
    return basic(replace ? await credentials.token(repo) : token);
  };
