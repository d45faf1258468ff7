import pRetry from 'p-retry';
import type { Effects } from '../../../ports/effects.ts';
import type { Publisher } from '../../../ports/publisher.ts';
import type { Staging } from '../../../ports/staging.ts';
import type { Redactor } from '../../secrets/redactor.ts';

export interface PublishingParts {
  publisher: Publisher;
  effects: Effects;
  redactor: Redactor;
  staging: Staging;
}

/** For work that looks before it acts, so that a reply that was lost creates nothing twice. */
export const patiently = <T>(work: () => Promise<T>, retries = 2): Promise<T> =>
  pRetry(work, { retries, minTimeout: 300 });

/** Opens a pull request or an issue, unless an earlier attempt did, and returns its number. */
export async function openOnce(
  effects: Effects,
  key: string,
  { open, find }: { open(): Promise<number>; find(): Promise<number | undefined> },
): Promise<number> {
  const lookUp = async () => (await find())?.toString();
  const perform = () =>
    open().then(String, async (error) => {
      // An error can arrive after the thing was made.
      const found = await lookUp().catch(() => undefined);
      if (found) return found;
      throw error;
    });
  return Number((await effects.once({ key, perform, lookUp })).result);
}

export async function screened<Text extends { title: string; body: string }>(
  redactor: Redactor,
  text: Text,
): Promise<Text> {
  return { ...text, title: await redactor.redactCertain(text.title), body: await redactor.redactCertain(text.body) };
}

/** Asks whether something exists, for a receipt that must not guess. */
export const certainty = (look: Promise<unknown>) =>
  look.then(
    (found) => (found ? ('yes' as const) : ('no' as const)),
    () => 'unknown' as const,
  );
