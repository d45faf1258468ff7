import { z } from 'zod';
import type { ForgeReader } from '../../ports/forge-reader.ts';
import type { Author } from '../../ports/staging.ts';
import { unlessMissing } from './failure.ts';
import type { GetClient } from './get-client.ts';
import { repoPath } from './names.ts';
import { optionalText } from './shapes.ts';

const LOGIN = /^\w[\w.-]*(\[bot\])?$/;

const accountSchema = z
  .object({ id: z.number(), login: z.string(), name: optionalText, html_url: z.url() })
  .transform(({ id, login, name, html_url }) => ({
    login,
    name: name?.trim() || login,
    // The profile's host, since an Enterprise Server has no-reply addresses of its own.
    email: `${id}+${login}@users.noreply.${new URL(html_url).hostname}`,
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
      .catch(unlessMissing);
    // This field shows a maintainer as `write`, and a triager as `read`.
    const canWrite = ['write', 'admin'].includes(role?.permission ?? '');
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
