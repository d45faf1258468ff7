import type { Message } from '../../ports/message.ts';
import type { Run } from '../../ports/run.ts';
import type { Outbox } from '../conversation/outbox.ts';

/** A run has at most these four messages, each posted once and edited from then on. */
type Slot = 'reply' | 'order' | 'receipt' | 'review';

export const showIn = (outbox: Outbox, run: Run, slot: Slot, message: Message): Promise<void> =>
  outbox.show(run.trigger.destination, `${run.id}:${slot}`, message);
