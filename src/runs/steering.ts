import type { Run, RunStore } from '../../ports/run.ts';
import type { Trigger } from '../../ports/trigger.ts';
import type { Runner } from './runner.ts';

export interface Steering {
  /** The requester's replies that this attempt has not been given yet. */
  take(): Promise<Trigger[]>;
  /** The runs that stand for what was given. */
  taken: string[];
}

/** A reply stays a stored run until an answer that took it in is stored too, so a crash or a failure drops none. */
export function steeringOf(runs: RunStore, { trigger }: Run): Steering {
  const taken: string[] = [];
  return {
    taken,
    async take() {
      const fresh = (await runs.unfinishedBeside(trigger)).filter(
        ({ id, state, trigger: reply }) =>
          state.is === 'steering' &&
          reply.actor === trigger.actor &&
          reply.destination.thread === trigger.destination.thread &&
          !taken.includes(id),
      );
      taken.push(...fresh.map(({ id }) => id));
      return fresh.map((reply) => reply.trigger);
    },
  };
}

export async function settleSteering(runs: RunStore, runner: Runner, taken: string[]): Promise<void> {
  for (const id of taken) {
    const reply = await runs.get(id);
    if (reply?.state.is === 'steering') await runner.redirect(reply, { is: 'absorbed' });
  }
}
