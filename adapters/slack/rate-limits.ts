import type { WebClientOptions } from '@slack/web-api';
import { LRUCache } from 'lru-cache';

type Fetch = NonNullable<WebClientOptions['fetch']>;

/** Posting is limited by channel, and everything else by method. */
const limitOf = (url: string, body: unknown) =>
  url.endsWith('/chat.postMessage') ? `${url} ${new URLSearchParams(String(body)).get('channel')}` : url;

/** After a 429, every call under the same limit gets that answer from here until the time is up, and Slack hears none. */
export function obeyingRetryAfter(): Fetch {
  const resumeAt = new LRUCache<string, number>({ max: 5000 });
  return async (url, init) => {
    const limit = limitOf(String(url), init?.body);
    const seconds = Math.ceil(((resumeAt.get(limit) ?? 0) - Date.now()) / 1000);
    if (seconds > 0) return new Response(null, { status: 429, headers: { 'retry-after': String(seconds) } });
    const response = await fetch(url, init);
    // A little early, since the caller's timer may be, and would then wait a whole second more.
    if (response.status === 429)
      resumeAt.set(limit, Date.now() + Number(response.headers.get('retry-after')) * 1000 - 5);
    return response;
  };
}
