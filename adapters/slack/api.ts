import { setTimeout } from 'node:timers/promises';
import { type Logger, LogLevel, WebAPIPlatformError, WebAPIRateLimitedError, WebClient } from '@slack/web-api';
import type { Log } from '../../ports/log.ts';

export interface SlackSettings {
  botToken: string;
  appToken: string;
  apiUrl?: string;
  owner: string;
}

/** Runs one Web API call, waiting out any rate limit. */
export type Api = <T>(call: (client: WebClient) => Promise<T>) => Promise<T>;

export const TIMEOUT_MS = 15_000;

export const errorCode = (error: unknown): string | undefined =>
  error instanceof WebAPIPlatformError ? error.data.error : undefined;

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
  });
  return async (call) => {
    for (;;) {
      try {
        return await call(client);
      } catch (error) {
        if (!(error instanceof WebAPIRateLimitedError)) throw error;
        await setTimeout(error.retryAfter * 1000);
      }
    }
  };
}
