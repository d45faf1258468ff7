import { AuthenticationError, E2B, NotEnoughSpaceError, RateLimitError, SandboxError } from '@e2b/code-interpreter';
import pRetry from 'p-retry';
import type { FullSettings } from './settings.ts';

export type Service = ReturnType<typeof connect>;

export const hasStatus = (error: unknown, status: number) =>
  error instanceof SandboxError && error.statusCode === status;

/** The SDK, bound to these settings, and the handling that all its calls share. */
export function connect(settings: FullSettings) {
  const { apiKey, apiUrl, sandboxUrl, domain, patienceMs } = settings;
  const { Sandbox: api } = new E2B({ apiKey, apiUrl, sandboxUrl, domain, debug: false, httpVersion: '2' });

  /** The SDK's own three retries are over in a second, which is too soon for a full plan. */
  const patiently = <T>(call: () => Promise<T>, signal?: AbortSignal) =>
    pRetry(call, {
      shouldRetry: ({ error }) => error instanceof RateLimitError,
      retries: Number.POSITIVE_INFINITY,
      maxRetryTime: patienceMs,
      maxTimeout: 8000,
      randomize: true,
      signal,
    });

  async function allPages<T>(pages: { hasNext: boolean; nextItems(): Promise<T[]> }): Promise<T[]> {
    const items: T[] = [];
    while (pages.hasNext) items.push(...(await patiently(() => pages.nextItems())));
    return items;
  }

  function explain(error: unknown, doing: string): Error {
    const said = error instanceof Error ? error.message : String(error);
    return new Error(`E2B could not ${doing}: ${causeAndFix(error, settings)}\nIt said: ${said}`, { cause: error });
  }

  return { api, patiently, allPages, explain };
}

function causeAndFix(error: unknown, { apiUrl, domain, sandboxUrl = `*.${domain}`, template }: FullSettings): string {
  if (error instanceof AuthenticationError) return "it refused the key. Set E2B_API_KEY to one from E2B's dashboard.";
  if (error instanceof RateLimitError) {
    return /concurrent/.test(error.message)
      ? "your plan's limit on sandboxes at once is reached. End some in E2B's dashboard, or move to a larger plan."
      : "your plan's rate limit is reached. Try again later, or move to a larger plan.";
  }
  if (error instanceof NotEnoughSpaceError) {
    return `the disk of the template "${template}" is full. Use a template with more free space.`;
  }
  if (hasStatus(error, 403)) return "your team may not do this. Look at its billing and templates in E2B's dashboard.";
  if (hasStatus(error, 404)) {
    return `your team has no template "${template}". Build it, or name one that \`e2b template list\` shows.`;
  }
  if (hasStatus(error, 400)) return 'it refused the request. Change the setting or the template that it names below.';
  return `it failed or cannot be reached. Check the way to ${apiUrl} and ${sandboxUrl}, and E2B's status page.`;
}
