import { composeHome } from '../../compose/home.ts';
import { composeShared, composeStorage } from '../../compose/storage.ts';
import { Config } from '../../config.ts';
import { RunEvents } from '../../runs/events.ts';
import { Runner } from '../../runs/runner.ts';
import { Holds } from '../../unattended/holds.ts';
import { Starter } from '../../unattended/starting.ts';

/** The server's own queue, with no workers. A server that is running notices what is put there. */
export async function unattendedHere() {
  const config = new Config(process.env);
  const { policy } = config;
  const home = composeHome(config);
  const parts = { ...home, ...(await composeStorage(config, home, 'slack')), policy, config };
  const runner = new Runner({ ...parts, events: new RunEvents(parts) });
  function isServing(): boolean {
    const release = home.locks.take('serve');
    release?.();
    return !release;
  }
  return {
    ...{ ...parts, runner },
    starter: new Starter({ ...parts, runner }),
    holds: new Holds(parts, policy.unattended),
    isServing,
    /** Replicas have homes of their own. */
    isServedAnywhere: async () => (await composeShared(config, home))?.replicas.hasLeader() ?? isServing(),
  };
}
