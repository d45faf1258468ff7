import { z } from 'zod';
import type { SettingCheck } from '../../ports/check.ts';
import type { GitAuthorization, HostedRepository, RepositoryHost } from '../../ports/repository.ts';
import { createCredentials } from './credentials.ts';
import { GitHubFailure, refusedWith } from './failure.ts';
import { createGetClient } from './get-client.ts';
import { repoPath } from './names.ts';
import type { AppAuth, GitHubSettings } from './settings.ts';
import { createOctokit, send } from './transport.ts';

type Fault = Exclude<SettingCheck, { status: 'ok' }>;

const GIT_TIMEOUT_MS = 15_000;
/** GitHub's stand-in for deleted accounts, on which no App is installed. */
const NOBODY = 'ghost';
const installationSchema = z.object({ permissions: z.record(z.string(), z.string()) });

async function faultIn(host: RepositoryHost, entry: string, apiUrl: string | undefined): Promise<Fault | undefined> {
  const listed = `BEAVERS_REPOS lists ${entry}.`;
  const target = entry.replace(/\/\*$/, '');
  try {
    const found = target === entry ? [await host.describe(target)] : await host.list(target);
    if (found.length > 0) return undefined;
    const message = `${listed} GitHub shows no repository there. Give the token or App access to one, or remove the entry.`;
    return { status: 'wrong', message };
  } catch (error) {
    if (!(error instanceof GitHubFailure)) throw error;
    const { message, retryAfterMs } = error;
    if (retryAfterMs !== undefined) return { status: 'unreachable', message };
    const sentences = [
      refusedWith(error, 403, 404) && message.includes(target) && listed,
      message,
      // The wrong server, or the wrong path on the right one, knows neither the token nor the repository.
      refusedWith(error, 401, 404) && apiUrl && !message.includes(apiUrl) && `GITHUB_API_URL is ${apiUrl}.`,
    ];
    return { status: 'wrong', message: sentences.filter(Boolean).join(' ') };
  }
}

/** Tries every `owner/name` and `owner/*` entry, and reports each distinct fault. A wrong setting outranks an outage. */
export async function checkSettings(host: RepositoryHost, entries: string[], apiUrl?: string): Promise<SettingCheck> {
  const faults = await Promise.all(entries.map((entry) => faultIn(host, entry, apiUrl)));
  for (const status of ['wrong', 'unreachable'] as const) {
    const messages = new Set(faults.flatMap((fault) => (fault?.status === status ? [fault.message] : [])));
    if (messages.size > 0) return { status, message: [...messages].join('\n') };
  }
  return { status: 'ok' };
}

/** Whether GitHub accepts the token or the App's key, before any repository is known. */
export async function checkCredential(settings: GitHubSettings): Promise<SettingCheck> {
  const credentials = createCredentials(settings, { required: {}, optional: [], reach: 'owner' });
  try {
    await createGetClient(settings, credentials).one(
      { target: NOBODY, path: '/user', subject: 'the account' },
      z.object({}),
    );
  } catch (error) {
    if (!(error instanceof GitHubFailure)) throw error;
    // Both answers come only once the credential has been accepted.
    const accepted = error.message.includes(`not installed on ${NOBODY}`) || /denied access/.test(error.message);
    if (!accepted)
      return { status: error.retryAfterMs === undefined ? 'wrong' : 'unreachable', message: error.message };
  }
  return { status: 'ok' };
}

/** Git's opening question before a fetch or a push. It moves nothing. */
async function gitAdmits({ cloneUrl }: HostedRepository, service: string, authorization: string): Promise<boolean> {
  const unreached = (reason: string) =>
    new Error(
      `The git server at ${new URL(cloneUrl).host} ${reason}. Try again shortly; if it lasts, check the network.`,
    );
  const response = await fetch(`${cloneUrl}/info/refs?service=${service}`, {
    headers: { authorization },
    signal: AbortSignal.timeout(GIT_TIMEOUT_MS),
  }).catch(() => Promise.reject(unreached('could not be reached')));
  await response.body?.cancel();
  if (response.ok || [401, 403, 404].includes(response.status)) return response.ok;
  throw unreached(`failed with status ${response.status}`);
}

/** Read from the installation, so that no token that can write is made. */
async function writesLacking(
  settings: GitHubSettings,
  { appId, privateKey }: AppAuth,
  repo: string,
): Promise<string[]> {
  const { createAppAuth } = await import('@octokit/auth-app');
  const octokit = createOctokit(settings, { authStrategy: createAppAuth, auth: { appId, privateKey } });
  const subject = `the App's installation on ${repo}`;
  const call = { method: 'GET', path: `${repoPath(repo)}/installation`, subject, reply: installationSchema } as const;
  const { permissions } = (await send(octokit, settings, call)).data;
  return ['contents', 'pull_requests'].filter((name) => permissions[name] !== 'write');
}

/** Rejects if the code cannot be read. Resolves to what would keep a change from being published, if anything would. */
export async function obstacleToPublishing(
  settings: GitHubSettings,
  authorize: GitAuthorization,
  repository: HostedRepository,
): Promise<string | undefined> {
  const { auth } = settings;
  const authorization = await authorize(repository.name);
  if (!(await gitAdmits(repository, 'git-upload-pack', authorization))) {
    const holder = auth.kind === 'app' ? 'the GitHub App' : 'GITHUB_TOKEN';
    throw new Error(`GitHub shows ${repository.name}, but not its code. Grant ${holder} the permission Contents.`);
  }
  if (auth.kind === 'app') {
    const lacking = (await writesLacking(settings, auth, repository.name)).map((name) => `${name}=write`);
    if (lacking.length === 0) return undefined;
    return `the GitHub App lacks ${lacking.join(' and ')}. Add that in the App's settings, then accept it on the installation.`;
  }
  if (await gitAdmits(repository, 'git-receive-pack', authorization)) return undefined;
  return 'GITHUB_TOKEN may not push. Give it write access to Contents and Pull requests (a classic token: the repo scope).';
}
