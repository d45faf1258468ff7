import { z } from 'zod';
import { apiUrlOf, type GitHubSettings } from './settings.ts';

/** Holds no request and no cause, since those carry the credential and errors get logged. */
export class GitHubFailure extends Error {
  /** The HTTP status of a refusal by GitHub. An outage or a rate limit has none. */
  readonly status: number | undefined;
  /** Set when the fault will pass by itself: how long to wait first. */
  readonly retryAfterMs: number | undefined;
  /** Set when only a change of settings can help. */
  readonly permanent: boolean | undefined;

  constructor(message: string, facts: { status?: number; retryAfterMs?: number; permanent?: boolean } = {}) {
    super(message);
    this.status = facts.status;
    this.retryAfterMs = facts.retryAfterMs;
    this.permanent = facts.permanent;
  }
}

export const refusedWith = (error: unknown, ...statuses: number[]): error is GitHubFailure =>
  error instanceof GitHubFailure && statuses.includes(error.status ?? 0);

/** For `catch`: puts better words on one status, and lets other errors through. */
export const reword = (status: number, message: string) => (error: unknown) => {
  throw refusedWith(error, status) ? new GitHubFailure(message, { status }) : error;
};

/** For `catch`: what GitHub does not have is undefined. */
export function unlessMissing(error: unknown): undefined {
  if (!refusedWith(error, 404)) throw error;
}

export const unreachable = (settings: GitHubSettings, reason: string, retryAfterMs = 0) =>
  new GitHubFailure(
    `GitHub at ${apiUrlOf(settings)} ${reason}. Try again shortly; if it lasts, check the network and GITHUB_API_URL.`,
    { retryAfterMs },
  );

export const notGitHub = (settings: GitHubSettings) =>
  new GitHubFailure(
    `${apiUrlOf(settings)} does not answer like GitHub's API. Unset GITHUB_API_URL for github.com, or set it to https://HOST/api/v3 for GitHub Enterprise Server.`,
  );

const failedRequest = z.object({
  response: z.object({
    status: z.number(),
    headers: z.record(z.string(), z.string().optional()),
    data: z.unknown(),
  }),
});
type Reply = z.infer<typeof failedRequest>['response'];

const problem = z.object({ message: z.string().optional(), field: z.string().optional(), code: z.string().optional() });
const errorBody = z.object({ message: z.string(), errors: z.array(problem.or(z.string())).catch([]) });

function reasonIn({ data }: Reply): string | undefined {
  const body = errorBody.safeParse(data).data;
  const details = body?.errors.map((one) =>
    typeof one === 'string' ? one : (one.message ?? `${one.field} is ${one.code}`),
  );
  return (details?.join('; ') || body?.message)?.slice(0, 500).replace(/\.$/, '');
}

function rateLimitWaitMs(reply: Reply): number | undefined {
  const { status, headers } = reply;
  if (status !== 403 && status !== 429) return undefined;
  const asked = Number(headers['retry-after']);
  if (asked >= 0) return asked * 1000;
  const reset = Number(headers['x-ratelimit-reset']);
  if (headers['x-ratelimit-remaining'] === '0' && reset > 0) return Math.max(reset * 1000 - Date.now(), 0);
  return status === 429 || /rate limit/i.test(reasonIn(reply) ?? '') ? 60_000 : undefined;
}

function rateLimited(waitMs: number): GitHubFailure {
  const wait = waitMs > 90_000 ? `${Math.ceil(waitMs / 60_000)} minutes` : `${Math.ceil(waitMs / 1000)} seconds`;
  const time = new Date(Date.now() + waitMs).toISOString().slice(11, 16);
  return new GitHubFailure(`GitHub's rate limit is reached. Try again in ${wait}, at ${time} UTC.`, {
    retryAfterMs: waitMs,
  });
}

function refusalMessage({ auth }: GitHubSettings, subject: string, reply: Reply, reason: string): string {
  const holder = auth.kind === 'app' ? 'the GitHub App' : 'GITHUB_TOKEN';
  if (reason === 'Integration not found') {
    return "GitHub knows no App with this GITHUB_APP_ID. Copy the App ID from the App's settings page.";
  }
  switch (reply.status) {
    case 401:
      return auth.kind === 'app'
        ? `GitHub rejected the App's credentials (${reason}). Check that GITHUB_APP_PRIVATE_KEY is a current key of the App in GITHUB_APP_ID.`
        : `GitHub rejected GITHUB_TOKEN (${reason}). It is mistyped, expired or revoked: create a new token and set it.`;
    case 403: {
      const needed = reply.headers['x-accepted-github-permissions'];
      const fix = needed ? `Grant ${holder} the permission ${needed}` : `Check what ${holder} is allowed to do`;
      return `GitHub denied access to ${subject} (${reason}). ${fix}.`;
    }
    case 404:
      return `GitHub could not find ${subject}. Check the spelling, and that ${holder} has access to it.`;
    default:
      return `GitHub refused ${subject}: ${reason}.`;
  }
}

/** Turns what Octokit threw into the cause and the fix. */
export function explain(settings: GitHubSettings, subject: string, error: unknown): GitHubFailure {
  const reply = failedRequest.safeParse(error).data?.response;
  if (!reply) return unreachable(settings, `could not be reached (${error instanceof Error ? error.message : error})`);
  if (reply.status >= 500) return unreachable(settings, `failed with status ${reply.status}`);
  const waitMs = rateLimitWaitMs(reply);
  if (waitMs !== undefined) return rateLimited(waitMs);
  const reason = reasonIn(reply);
  const message = reason ? refusalMessage(settings, subject, reply, reason) : notGitHub(settings).message;
  return new GitHubFailure(message, { status: reply.status });
}
