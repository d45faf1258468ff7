import type { SettingCheck } from '../../ports/check.ts';
import type { RepositoryHost } from '../../ports/repository.ts';
import { GitHubFailure, refusedWith } from './failure.ts';

type Fault = Exclude<SettingCheck, { status: 'ok' }>;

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
