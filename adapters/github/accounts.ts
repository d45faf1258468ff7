import { z } from 'zod';
import type { ForgeReader } from '../../ports/forge-reader.ts';
import type { Author } from '../../ports/staging.ts';
import { GitHubFailure, refusedWith, unlessMissing } from './failure.ts';
import type { GetClient } from './get-client.ts';
import { repoPath } from './names.ts';
import { optionalText } from './shapes.ts';

const LOGIN = /^\w[\w.-]*(\[bot\])?$/;

const accountSchema = z
  .object({
    id: z.number(),
    login: z.string(),
    name: optionalText,
    html_url: z.url(),
    node_id: optionalText,
    email: optionalText,
  })
  .transform(({ id, login, name, html_url, node_id, email }) => ({
    login,
    name: name?.trim() || login,
    // An Enterprise Server has no-reply addresses under its own host. A server with no node ids is not GitHub, and
    // knows an account only by the address that it shows.
    email: (!node_id && email) || `${id}+${login}@users.noreply.${new URL(html_url).hostname}`,
  }));

export const accountReader =
  (client: GetClient): ForgeReader['account'] =>
  async (repo, login) => {
    if (!LOGIN.test(login)) return undefined;
    const name = encodeURIComponent(login);
    const profile = { target: repo, path: `/users/${name}`, subject: `the account ${login}` };
    const account = await client.one(profile, accountSchema).catch(unlessMissing);
    if (!account) return undefined;
    const path = `${repoPath(repo)}/collaborators/${name}/permission`;
    const role = await client
      .one({ target: repo, path, subject: `${login}'s role in ${repo}` }, z.object({ permission: z.string() }))
      .catch((error) => {
        if (!refusedWith(error, 403) || !/push access/i.test(error.message)) return unlessMissing(error);
        // A comment's `author_association` is no stand-in: members and collaborators may be mere readers.
        throw new GitHubFailure(
          `I cannot check that ${login} may write to ${repo}, since GitHub tells that only to an account that may push there. Give the account behind GITHUB_TOKEN write access to ${repo}, or use a GitHub App.`,
          { status: 403, permanent: true },
        );
      });
    // This field shows a maintainer as `write`, and a triager as `read`. Gitea adds `owner`.
    const canWrite = ['write', 'admin', 'owner'].includes(role?.permission ?? '');
    return { login: account.login, email: account.email, canWrite };
  };

/** The account behind a personal token. GitHub verifies a signature only against the committer's own keys. */
export function tokenHolder(client: GetClient): (repo: string) => Promise<Author | undefined> {
  let known: Author | undefined;
  return async (repo) => {
    known ??= await client.one({ target: repo, path: '/user', subject: "the token's account" }, accountSchema).then(
      ({ name, email }) => ({ name, email }),
      () => undefined,
    );
    return known;
  };
}
