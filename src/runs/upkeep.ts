import type { Clock } from '../../ports/clock.ts';
import type { Log } from '../../ports/log.ts';
import type { RunStore } from '../../ports/run.ts';
import type { Sandboxes } from '../../ports/sandbox.ts';
import type { Staging } from '../../ports/staging.ts';
import { KEPT_MS } from '../delegation/steps.ts';
import type { Runner } from './runner.ts';
import { expired, SERVED_ORIGINS, type StateName } from './states.ts';

interface UpkeepParts {
  runs: RunStore;
  runner: Runner;
  sandboxes: Pick<Sandboxes, 'reap'>;
  staging: Staging;
  clock: Clock;
  log: Log;
}

/** Ends what nobody came back to: orders, kept work, and what a killed process left. It never rejects. */
export async function clearUp({ runs, runner, sandboxes, staging, clock, log }: UpkeepParts) {
  const expire = async () => {
    const unfinished = (await Promise.all(SERVED_ORIGINS.map((origin) => runs.unfinished(origin)))).flat();
    for (const run of unfinished) {
      const ending = expired(run.state, clock.now());
      if (ending) await runner.redirect(run, ending);
    }
    // A run that outlasted a long stop still needs its commits.
    const oldest = unfinished.reduce(
      (least, { trigger, createdAt }) => (trigger.origin === 'event' ? least : Math.min(least, createdAt)),
      Number.POSITIVE_INFINITY,
    );
    await staging.discardOlderThan(Math.min(oldest, clock.now() - KEPT_MS));
  };
  await Promise.all(
    [expire(), sandboxes.reap()].map((work) => work.catch((error) => log.warn('Clearing up failed', error))),
  );
}

// What a press or a stop leads to. Nothing sends either again.
const REDIRECTED: StateName[] = ['decided', 'released', 'chosen', 'closing', 'absorbed'];

/** A replica can die between moving a run and giving it a job, and then may never start again. */
export async function rescheduleStranded({ runs, runner }: Pick<UpkeepParts, 'runs' | 'runner'>): Promise<void> {
  for (const run of await runs.inStates(REDIRECTED)) await runner.schedule(run);
}
