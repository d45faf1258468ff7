import type { Run, RunState, RunStore } from '../../ports/run.ts';
import type { Trigger } from '../../ports/trigger.ts';
import type { Runner } from './runner.ts';

export interface Steering {
  /** The requester's replies that this attempt has not been given yet. */
  take(): Promise<Trigger[]>;
  /** The runs that stand for what was given. */
  taken: string[];
}

// Not a review, which cannot propose: what follows a receipt is often the next change.
const STEERABLE: RunState['is'][] = ['accepted', 'answering'];

export const canBeSteeredBy = ({ state, trigger }: Run, reply: Trigger): boolean =>
  STEERABLE.includes(state.is) &&
  trigger.actor === reply.actor &&
  trigger.destination.thread === reply.destination.thread;

/** The replies that are waiting to steer this run, oldest first. */
export async function repliesTo(runs: RunStore, run: Run): Promise<Run[]> {
  return (await runs.unfinishedBeside(run.trigger)).filter(
    ({ state, trigger }) => state.is === 'steering' && canBeSteeredBy(run, trigger),
  );
}

/** A reply stays a stored run until an answer that took it in is stored too, so a crash or a failure drops none. */
export function steeringOf(runs: RunStore, run: Run): Steering {
  const taken: string[] = [];
  return {
    taken,
    async take() {
      const fresh = (await repliesTo(runs, run)).filter(({ id }) => !taken.includes(id));
      taken.push(...fresh.map(({ id }) => id));
      return fresh.map(({ trigger }) => trigger);
    },
  };
}

export async function settleSteering(runs: RunStore, runner: Runner, taken: string[]): Promise<void> {
  for (const id of taken) {
    const reply = await runs.get(id);
    if (reply?.state.is === 'steering') await runner.redirect(reply, { is: 'absorbed' });
  }
}
