import { setTimeout as sleep } from 'node:timers/promises';
import { Octokit } from '@octokit/core';
import pRetry from 'p-retry';
import { z } from 'zod';
import { explain, GitHubFailure, notGitHub, unreachable } from './failure.ts';
import { apiUrlOf, type GitHubSettings } from './settings.ts';

const TIMEOUT_MS = 15_000;
/** The clock of a download or an upload runs until its last byte. */
const TRANSFER_TIMEOUTS = 8;
/** A person is waiting, so a longer pause is reported instead. */
const BRIEF = { retries: 2, longestWaitMs: 5000 };
/** A tested change is worth a longer one. */
const PATIENT = { retries: 4, longestWaitMs: 5 * 60_000 };

export interface Call<Data> {
  method: 'GET' | 'POST' | 'PATCH';
  /** Already encoded, with any query. */
  path: string;
  /** What is asked for, in words that fit into an error message. */
  subject: string;
  reply: z.ZodType<Data>;
  token?: string;
  body?: object;
  /** Makes it conditional. `reply` is given undefined if nothing has changed. */
  etag?: string | undefined;
  /** Hands over the body unread. */
  download?: boolean;
  /** Its body may be large. */
  slow?: boolean;
  signal?: AbortSignal | undefined;
}

/** Octokit throws this reply like a refusal. */
const notModified = z.object({
  response: z.object({ status: z.literal(304), headers: z.record(z.string(), z.string().optional()) }),
});

export function createOctokit(settings: GitHubSettings, options: ConstructorParameters<typeof Octokit>[0] = {}) {
  const silent = () => {};
  const log = { debug: silent, info: silent, warn: silent, error: silent };
  return new Octokit({ baseUrl: apiUrlOf(settings), userAgent: 'beavers', log, request: { log }, ...options });
}

/** One attempt, with a timeout. */
export async function send<Data>(octokit: Octokit, settings: GitHubSettings, call: Call<Data>) {
  if (!/^https?:$/.test(URL.parse(apiUrlOf(settings))?.protocol ?? '')) throw notGitHub(settings);
  const timeoutMs = (settings.timeoutMs ?? TIMEOUT_MS) * (call.download || call.slow ? TRANSFER_TIMEOUTS : 1);
  const timeout = AbortSignal.timeout(timeoutMs);
  const throwIfStopped = () => {
    call.signal?.throwIfAborted();
    if (timeout.aborted) throw unreachable(settings, `did not answer within ${timeoutMs / 1000} seconds`, timeoutMs);
  };

  const response = await octokit
    .request({
      method: call.method,
      url: call.path,
      headers: {
        ...(call.token && { authorization: `Bearer ${call.token}` }),
        ...(call.etag && { 'if-none-match': call.etag }),
      },
      ...(call.body && { data: call.body }),
      request: {
        signal: AbortSignal.any(call.signal ? [call.signal, timeout] : [timeout]),
        parseSuccessResponseBody: !call.download,
      },
    })
    .catch((error: unknown) => {
      throwIfStopped();
      const unchanged = notModified.safeParse(error).data?.response;
      if (unchanged && call.etag) return { headers: unchanged.headers, data: undefined };
      throw explain(settings, call.subject, error);
    });

  const parsed = call.reply.safeParse(response.data);
  if (parsed.success) return { data: parsed.data, headers: response.headers };
  throwIfStopped();
  // Octokit reports a connection that broke during the body as an empty body.
  if (response.data === '') throw unreachable(settings, 'broke off its reply');
  if (typeof response.data === 'string') throw notGitHub(settings);
  const detail = z.prettifyError(parsed.error).replaceAll(/\s+/g, ' ').slice(0, 200);
  throw new GitHubFailure(`The reply for ${call.subject} is not in GitHub's format (${detail}). Check GITHUB_API_URL.`);
}

/** Repeats a harmless request through a brief outage or a short rate limit. */
export function persistently<Result>(
  attempt: () => Promise<Result>,
  signal?: AbortSignal,
  { retries, longestWaitMs } = BRIEF,
): Promise<Result> {
  return pRetry(attempt, {
    retries,
    minTimeout: 150,
    signal,
    async shouldRetry({ error }) {
      const waitMs = error instanceof GitHubFailure ? error.retryAfterMs : undefined;
      if (waitMs === undefined || waitMs > longestWaitMs) return false;
      await sleep(waitMs, undefined, { signal });
      return true;
    },
  });
}

export const patiently = <Result>(attempt: () => Promise<Result>) => persistently(attempt, undefined, PATIENT);
