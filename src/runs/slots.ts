import type { Message } from '../../ports/message.ts';
import type { Run, Slot } from '../../ports/run.ts';
import type { Outbox } from '../conversation/outbox.ts';

export const slotKey = (run: Run, slot: Slot): string => `${run.id}:${slot}`;

export const showIn = (outbox: Outbox, run: Run, slot: Slot, message: Message): Promise<void> =>
  outbox.showOrExplain(run.trigger.destination, slotKey(run, slot), message);
