import { z } from 'zod';
import type { Clock } from '../../ports/clock.ts';
import type { Policy } from '../policy.ts';
import type { Redactor } from '../secrets/redactor.ts';
import { oneLine, sanitise } from '../secrets/sanitise.ts';
import { clip } from '../text.ts';
import { sourceName } from './settings.ts';
import { OWNER, type Starter } from './starting.ts';

const SUMMARY_CHARACTERS = 2000;
// Redacted before it is cut, since half a secret would not be recognised.
const READ_CHARACTERS = 20_000;

export const emission = z.object({
  source: sourceName,
  kind: z.string().trim().min(1, 'must not be empty').max(100, 'must be at most 100 characters'),
  summary: z.string().trim().min(1, 'must not be empty'),
  dedupeKey: z.string().trim().max(1000, 'must be at most 1000 characters').optional(),
  urgent: z.boolean().default(false),
});

export interface ReportParts {
  starter: Starter;
  redactor: Redactor;
  clock: Clock;
  policy: Pick<Policy, 'sources'>;
}

/** Stores what a script or an alert system said. False if it repeats one from the last day. */
export async function report(
  { starter, redactor, clock, policy }: ReportParts,
  given: z.infer<typeof emission>,
): Promise<boolean> {
  const { source, dedupeKey, urgent } = given;
  const kind = await redactor.redact(oneLine(given.kind));
  const summary = clip(await redactor.redact(sanitise(given.summary.slice(0, READ_CHARACTERS))), SUMMARY_CHARACTERS);
  const channel = Object.hasOwn(policy.sources, source) ? policy.sources[source]?.channel : undefined;
  const destination = channel ? { channel } : OWNER;
  // The urgent one is news, even after a calm one with the same key.
  return starter.startUnlessRecent(JSON.stringify([source, urgent, dedupeKey || [given.kind, given.summary]]), {
    task: { is: 'report', report: { source, kind, summary, urgent, at: clock.now() } },
    lane: `${urgent ? 'urgent' : 'reports'}:${destination.channel}`,
    destination,
  });
}
