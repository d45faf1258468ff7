import { randomUUID } from 'node:crypto';
import type { Clock } from '../../ports/clock.ts';
import type { Destination } from '../../ports/trigger.ts';
import { code, line } from '../conversation/message.ts';
import type { Runner } from '../runs/runner.ts';
import type { CapsParts } from './caps.ts';

const MEANWHILE = line(
  'Until then I call no model. Unattended work is kept: ',
  code('beavers status'),
  ' lists it, and ',
  code('beavers retry --all'),
  ' starts it again.',
);

/** It is a run with the day as its key, so it is sent once, whichever replica gets there first. */
export const tellOwner =
  (runner: Runner, owner: Destination, clock: Clock): CapsParts['onDayCap'] =>
  async ({ trigger }, day, message) => {
    const key = `spend-cap:${day}`;
    const nobody = { origin: 'event', actor: '', text: '', automated: true, authority: 'read' } as const;
    await runner.begin({
      ...{ id: randomUUID(), createdAt: clock.now(), version: 0, admitted: false },
      trigger: { ...trigger, ...nobody, key, lane: `event:${key}`, destination: owner },
      state: {
        is: 'telling',
        slot: 'reply',
        message: { title: "Today's spend cap is reached", blocks: [line(message), MEANWHILE] },
      },
    });
  };
