import { MINUTE_MS } from '../../durations.ts';
import { tolerated } from '../../repeating.ts';
import type { DutyParts } from '../duty.ts';

/**
 * Work for about once a minute, or `atOnce`, which the tick starts and does not wait for: a slow server must delay no
 * firing.
 */
export function chore({ clock, log }: Pick<DutyParts, 'clock' | 'log'>, failure: string, work: () => Promise<void>) {
  let startedAt = Number.NEGATIVE_INFINITY;
  let busy = false;
  const run = tolerated(log, failure, work);

  return ({ atOnce = false } = {}): void => {
    if (atOnce) startedAt = Number.NEGATIVE_INFINITY;
    // The clock can be set back.
    if (busy || Math.abs(clock.now() - startedAt) < MINUTE_MS) return;
    startedAt = clock.now();
    busy = true;
    void run().then(() => {
      busy = false;
    });
  };
}
