import type { Check, ForgeReader } from '../../../ports/forge-reader.ts';
import { logExcerpt } from '../../reading/forge-log.ts';
import type { Redactor } from '../../secrets/redactor.ts';
import { sanitise } from '../../secrets/sanitise.ts';
import { messageOf } from '../../text.ts';

const READ_MS = 120_000;
const HEADING = /^\[lines \d+-\d+( of \d+)?\]$/gm;

export const withLogsFirst = (checks: Check[]): Check[] => checks.toSorted((a, b) => Number(!a.job) - Number(!b.job));

/** For a person, who has no use for line numbers: an ellipsis stands where lines were left out. */
export async function plainExcerpt(log: AsyncIterable<string>, redactor: Redactor, bytes?: number): Promise<string> {
  const excerpt = await logExcerpt(log, { bytes, redact: (text) => redactor.redact(text) });
  return excerpt.replace(HEADING, '…').replace(/^…\n/, '');
}

/** The lines that show why a check failed, or why there are none. They are safe to display. */
export async function failureLines(
  { forge, redactor }: { forge: ForgeReader; redactor: Redactor },
  repo: string,
  { job, summary }: Check,
  bytes?: number,
): Promise<string> {
  const instead = (text: string) => redactor.redact(sanitise(text));
  if (!job) return instead(summary || 'It gave no log.');
  return forge
    .jobLog(repo, job, AbortSignal.timeout(READ_MS))
    .then(({ log }) => plainExcerpt(log, redactor, bytes))
    .catch((error) => instead(messageOf(error)));
}
