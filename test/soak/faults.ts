import { appendFileSync, rmSync, statfsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { diceOf } from './dice.ts';
import type { Rig } from './rig.ts';
import { script } from './script.ts';

const SERVICES = ['Slack', 'GitHub', 'model'];
// During a service's bad spell, and between spells.
const FAILING = { most: 0.5, least: 0.02 };

/** What goes wrong. `counts` holds how often each thing really did. */
export function faultsOf(rig: Rig, seed: string) {
  const { slack, github, model, servers, store, home } = rig;
  const counts: Record<string, number> = {};
  const count = (name: string) => (counts[name] = (counts[name] ?? 0) + 1);
  const dice = diceOf(seed, 'faults');
  const services = Object.fromEntries(
    SERVICES.map((name) => {
      const own = diceOf(seed, name);
      return [name, { dice: own, statuses: own.deal([429, 500]), share: 0 }];
    }),
  );
  let killsAt: string | undefined;

  const victims = diceOf(seed, 'victims').deal(servers);

  function kill() {
    killsAt = undefined;
    if (victims.next().value.kill()) count('kills');
  }

  /** A 500 `after` a call hides that it took effect. So does a kill there. */
  function failure(name: string, phase: string, isWrite: boolean): number | undefined {
    const service = services[name];
    if (killsAt === name && isWrite && service.dice.chance(0.5)) kill();
    if (!service.dice.chance(phase === 'after' ? service.share / 2 : service.share)) return undefined;
    const status = phase === 'after' ? 500 : service.statuses.next().value;
    count(`${name} ${status}`);
    return status;
  }

  slack.intercept(({ phase, method }) => {
    const status = failure('Slack', phase, method.startsWith('chat.'));
    return status && { status };
  });
  github.intercept(({ phase, method }) => {
    const status = failure('GitHub', phase, method !== 'GET');
    const headers = status === 429 ? { 'retry-after': '1' } : {};
    return status && Response.json({ message: 'Not now' }, { status, headers });
  });
  model.setScript((request) => {
    const status = failure('model', 'before', true);
    return status ? { status, retryAfter: status === 429 ? 1 : undefined } : script(request);
  });

  function fillDisk() {
    store.giveUpRoom?.();
    const { bavail, bsize } = statfsSync(home);
    try {
      appendFileSync(join(home, 'filler'), Buffer.alloc(bavail * bsize + 1));
    } catch (error) {
      if (error.code !== 'ENOSPC') throw error;
    }
  }

  async function fullDisk(meanwhile = () => {}) {
    if (!rig.hasSmallDisk) return;
    count('full disks');
    fillDisk();
    await setTimeout(dice.between(500, 1500));
    meanwhile();
    await setTimeout(dice.between(500, 1500));
    rmSync(join(home, 'filler'));
  }

  const spell = (name: string) => async () => {
    services[name].share = FAILING.most;
    await setTimeout(dice.between(1000, 2000));
    services[name].share = FAILING.least;
  };

  const killAt = (name: string) => async () => {
    killsAt = name;
    await setTimeout(1500);
    killsAt = undefined;
  };

  const passing = [
    ...SERVICES.map(spell),
    fullDisk,
    () => {
      count('socket drops');
      slack.dropSockets();
    },
  ];
  const harsh = [kill, ...SERVICES.map(killAt), () => fullDisk(kill)];
  if (store.dropConnections) harsh.push(() => count('database drops') && store.dropConnections());

  return {
    counts,
    /** One fault after another, until the signal. Without `kills`, one process lives through it all. */
    async rage(signal: AbortSignal, { kills }: { kills: boolean }) {
      for (const service of Object.values(services)) service.share = FAILING.least;
      for (const fault of dice.deal(kills ? [...passing, ...harsh] : passing)) {
        if (signal.aborted) break;
        await setTimeout(dice.between(300, 1500));
        await fault();
      }
      for (const service of Object.values(services)) service.share = 0;
    },
  };
}
