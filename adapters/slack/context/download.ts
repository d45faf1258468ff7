import type { SlackSettings } from '../api.ts';

/** Its message is the note that the model reads in place of the file. */
export class Skipped extends Error {}

const SLACK_HOST = /(^|\.)(slack|slack-gov|slack-files|slack-edge)\.com$/;
const REDIRECTS = [301, 302, 303, 307, 308];
const MAX_REDIRECTS = 3;
const TIMEOUT_MS = 20_000;
const MEGABYTE = 1024 * 1024;

export const isSlackAddress = (url: URL, apiUrl?: string): boolean =>
  (url.protocol === 'https:' && SLACK_HOST.test(url.hostname)) || (!!apiUrl && url.origin === new URL(apiUrl).origin);

/** Redirects are followed by hand, because each step gets the token and so must be checked. */
async function request(address: string, { botToken, apiUrl }: SlackSettings): Promise<Response> {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  let url = new URL(address);
  for (let step = 0; step <= MAX_REDIRECTS; step++) {
    if (!isSlackAddress(url, apiUrl)) throw new Skipped('it is stored outside Slack');
    const response = await fetch(url, { headers: { authorization: `Bearer ${botToken}` }, redirect: 'manual', signal });
    const location = response.headers.get('location');
    if (!location || !REDIRECTS.includes(response.status)) return response;
    await response.body?.cancel();
    url = new URL(location, url);
  }
  throw new Skipped('its download was redirected too often');
}

function refusalIn({ ok, status, headers }: Response): string | undefined {
  if (!ok) return `Slack answered its download with HTTP ${status}`;
  const isPage =
    headers.get('content-type')?.startsWith('text/html') &&
    !headers.get('content-disposition')?.startsWith('attachment');
  return isPage ? 'Slack sent a sign-in page in its place; the app may lack the files:read scope' : undefined;
}

export async function download(
  { address, size = 0 }: { address: string; size?: number },
  megabytes: number,
  settings: SlackSettings,
): Promise<Buffer> {
  const requireSmall = (bytes: number) => {
    if (bytes > megabytes * MEGABYTE) throw new Skipped(`it is larger than ${megabytes} MB`);
  };
  requireSmall(size);
  const response = await request(address, settings);
  const refusal = refusalIn(response);
  if (refusal) {
    await response.body?.cancel();
    throw new Skipped(refusal);
  }
  const chunks: Uint8Array[] = [];
  let received = 0;
  for await (const chunk of response.body ?? []) {
    received += chunk.length;
    requireSmall(received);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
