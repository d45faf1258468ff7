import { createPrivateKey } from 'node:crypto';
import { createAppAuth } from '@octokit/auth-app';
import { z } from 'zod';
import { GitHubFailure, refusedWith } from './failure.ts';
import { nameOf, ownerOf, repoPath } from './names.ts';
import type { AppAuth, GitHubSettings, Grant } from './settings.ts';
import { type Call, createOctokit, persistently, send } from './transport.ts';

/** A token is replaced while it can still outlast a slow clone or push. */
const SHORTEST_LIFE_MS = 15 * 60_000;

const permissionsSchema = z.record(z.string(), z.string());
const installationSchema = z.object({ id: z.number(), permissions: permissionsSchema });
const tokenSchema = z.object({ token: z.string(), expires_at: z.string(), permissions: permissionsSchema.default({}) });
type Installation = z.infer<typeof installationSchema>;
type Token = z.infer<typeof tokenSchema>;

/** Mints and caches installation tokens. The App's key stays in here, and signs for nothing else. */
export function appTokens(settings: GitHubSettings, app: AppAuth, grant: Grant, discarded: ReadonlySet<string>) {
  const octokit = createOctokit(settings, { authStrategy: createAppAuth, auth: checked(app) });
  const ask = async <Data>(call: Call<Data>) => (await persistently(() => send(octokit, settings, call))).data;
  const tokens = new Map<string, Promise<Token>>();

  async function findInstallation(target: string): Promise<Installation> {
    const owner = ownerOf(target);
    const subject = `the App's installation on ${target}`;
    for (const place of target === owner ? [`/orgs/${owner}`, `/users/${owner}`] : [repoPath(target)]) {
      try {
        return await ask({ method: 'GET', path: `${place}/installation`, subject, reply: installationSchema });
      } catch (error) {
        if (!refusedWith(error, 404) || !error.message.includes(subject)) throw error;
      }
    }
    const message = `The GitHub App is not installed on ${target}. Check the spelling, or install the App there.`;
    throw new GitHubFailure(message, { status: 404 });
  }

  async function mint(target: string, installation: Installation): Promise<Token> {
    const permissions = permissionsFor(grant, installation, target);
    const minted = await ask({
      method: 'POST',
      path: `/app/installations/${installation.id}/access_tokens`,
      subject: `a token for ${target}`,
      body: { permissions, ...(grant.reach === 'repository' && { repositories: [nameOf(target)] }) },
      reply: tokenSchema,
    });
    settings.onSecret(minted.token);
    const extra = Object.entries(minted.permissions).find(
      ([name, level]) => level !== 'read' && level !== permissions[name],
    );
    if (extra) {
      throw new GitHubFailure(
        `GitHub issued a token with ${extra.join('=')}, which was not asked for, so it is not used. Check GITHUB_API_URL.`,
      );
    }
    return minted;
  }

  return async (target: string): Promise<string> => {
    const key = (grant.reach === 'owner' ? ownerOf(target) : target).toLowerCase();
    const known = tokens.get(key);
    const held = await known?.catch(() => undefined);
    if (held && !discarded.has(held.token) && Date.parse(held.expires_at) - Date.now() > SHORTEST_LIFE_MS) {
      return held.token;
    }
    // The look-up is not shared: one repository without the App must not fail its neighbours.
    const installation = await findInstallation(target);
    const latest = tokens.get(key);
    const minting = latest && latest !== known ? latest : mint(target, installation);
    tokens.set(key, minting);
    return (await minting).token;
  };
}

/** GitHub refuses the whole token if one permission was never granted. */
function permissionsFor(grant: Grant, { permissions: granted }: Installation, target: string): Grant['required'] {
  const missing = Object.entries(grant.required)
    .filter(([name, level]) => granted[name] !== level && granted[name] !== 'write')
    .map((permission) => permission.join('='));
  if (missing.length > 0) {
    throw new GitHubFailure(
      `The GitHub App lacks ${missing.join(' and ')} on ${target}. Add that in the App's settings, then accept it on the installation.`,
    );
  }
  const optional = grant.optional.filter((name) => name in granted).map((name) => [name, 'read'] as const);
  return { ...Object.fromEntries(optional), ...grant.required };
}

function checked({ appId, privateKey }: AppAuth) {
  if (!/^[\w.]+$/.test(String(appId))) {
    throw new GitHubFailure("GITHUB_APP_ID is not an App ID. Copy it from the App's settings page.");
  }
  // An environment variable often holds the key on one line.
  const pem = privateKey.replaceAll('\\n', '\n');
  if (!isRsaKey(pem)) {
    throw new GitHubFailure(
      "GITHUB_APP_PRIVATE_KEY is not an RSA private key. Set it to the whole text of the App's .pem file.",
    );
  }
  return { appId, privateKey: pem };
}

function isRsaKey(pem: string): boolean {
  try {
    return createPrivateKey(pem).asymmetricKeyType === 'rsa';
  } catch {
    return false;
  }
}
