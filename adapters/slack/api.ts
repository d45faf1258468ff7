import { setTimeout } from 'node:timers/promises';
import { type Logger, LogLevel, WebAPIPlatformError, WebAPIRateLimitedError, WebClient } from '@slack/web-api';
import pRetry from 'p-retry';
import type { Log } from '../../ports/log.ts';
import { obeyingRetryAfter } from './rate-limits.ts';

export interface SlackSettings {
  botToken: string;
  appToken: string;
  apiUrl?: string;
  owner: string;
}

export interface Patience {
  wait: boolean;
}

/** Runs one Web API call. Unless told not to, it waits out any rate limit. */
export type Api = <T>(call: (client: WebClient) => Promise<T>, patience?: Patience) => Promise<T>;

export const retryAfterMs = (error: unknown): number | undefined =>
  error instanceof WebAPIRateLimitedError ? error.retryAfter * 1000 : undefined;

export const TIMEOUT_MS = 15_000;

export const errorCode = (error: unknown): string | undefined =>
  error instanceof WebAPIPlatformError ? error.data.error : undefined;

const SLACK_TROUBLE = [
  'internal_error',
  'fatal_error',
  'service_unavailable',
  'request_timeout',
  'ratelimited',
  'rate_limited',
  'update_failed',
  'fetch_members_failed',
  'external_channel_migrating',
  'team_added_to_org',
];

/** Slack said no, as opposed to failing. */
export const isRefusal = (error: unknown): boolean => !SLACK_TROUBLE.includes(errorCode(error) ?? 'internal_error');

/** A refusal that no operator can mend by renewing the app's access. */
export const isPermanent = (error: unknown): boolean =>
  isRefusal(error) && !/auth|token|missing_scope|account_inactive/.test(errorCode(error) ?? '');

/** Reads are safe to repeat, unless Slack gave a definite answer. */
export const read = <T>(api: Api, call: (client: WebClient) => Promise<T>): Promise<T> =>
  pRetry(() => api(call), { retries: 2, minTimeout: 250, shouldRetry: ({ error }) => !isRefusal(error) });

export function sdkLogger(log: Log): Logger {
  const quiet = () => {};
  const warn = (...words: unknown[]) => log.warn(`Slack: ${words.join(' ')}`);
  return {
    debug: quiet,
    info: quiet,
    warn: quiet,
    error: warn,
    setLevel: quiet,
    setName: quiet,
    getLevel: () => LogLevel.ERROR,
  };
}

export function connectApi({ botToken, apiUrl }: SlackSettings, log: Log): Api {
  // The SDK's own retries would repeat a post whose reply was lost, and one 429 would stall every other call.
  const client = new WebClient(botToken, {
    slackApiUrl: apiUrl,
    logger: sdkLogger(log),
    timeout: TIMEOUT_MS,
    retryConfig: { retries: 0 },
    rejectRateLimitedCalls: true,
    fetch: obeyingRetryAfter(),
  });
  return async (call, { wait } = { wait: true }) => {
    for (;;) {
      try {
        return await call(client);
      } catch (error) {
        const pause = retryAfterMs(error);
        if (!wait || pause === undefined) throw error;
        await setTimeout(pause);
      }
    }
  };
}
