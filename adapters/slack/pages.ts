import type { WebClient } from '@slack/web-api';
import { type Api, read } from './api.ts';

const PAGE = 999;

/** A listing's pages, up to `most` of them. The SDK's own pager would bypass our handling of limits and retries. */
export async function* pagesOf<Page extends { response_metadata?: { next_cursor?: string } }>(
  api: Api,
  call: (client: WebClient, paging: { limit: number; cursor?: string }) => Promise<Page>,
  most = Number.POSITIVE_INFINITY,
): AsyncGenerator<Page> {
  let cursor: string | undefined;
  for (let count = 0; count < most; count++) {
    const page = await read(api, (client) => call(client, { limit: PAGE, cursor }));
    yield page;
    cursor = page.response_metadata?.next_cursor;
    if (!cursor) return;
  }
}
