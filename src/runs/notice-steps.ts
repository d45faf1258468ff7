import type { Run, Slot } from '../../ports/run.ts';
import type { Trigger } from '../../ports/trigger.ts';
import { helpMessage } from '../conversation/help.ts';
import { line } from '../conversation/message.ts';
import type { Outbox } from '../conversation/outbox.ts';
import type { Catalog } from '../reading/catalog.ts';
import { messageOf } from '../text.ts';
import type { Marks } from './marks.ts';
import type { Steps } from './runner.ts';
import { showIn } from './slots.ts';

export interface NoticeParts {
  outbox: Outbox;
  marks: Marks;
  catalogFor(trigger: Trigger): Catalog;
  refusal(run: Run): Promise<string | undefined>;
}

const SLOTS: Slot[] = ['reply', 'order', 'receipt', 'review'];

/** The steps that need no model. */
export function noticeSteps(
  parts: NoticeParts,
): Pick<Steps, 'steering' | 'absorbed' | 'helping' | 'telling' | 'closing'> {
  const { outbox, marks, catalogFor, refusal } = parts;

  return {
    async steering(run) {
      await marks.remove(run);
      return { is: 'answering', attempt: 1 };
    },

    async absorbed(run) {
      await marks.remove(run);
      return { is: 'curating' };
    },

    async helping(run) {
      const refused = await refusal(run).catch((error) => `I could not check who you are. ${messageOf(error)}`);
      await showIn(
        outbox,
        run,
        'reply',
        refused ? { blocks: [line(refused)] } : helpMessage(catalogFor(run.trigger).entries),
      );
      return { is: 'done' };
    },

    async telling(run) {
      await showIn(outbox, run, run.state.slot, run.state.message);
      return { is: 'done' };
    },

    async closing(run) {
      for (const slot of SLOTS) {
        const message = run.state.messages[slot];
        if (message) await showIn(outbox, run, slot, message);
      }
      if (run.state.wasSteering) await marks.remove(run);
      return { is: 'done' };
    },
  };
}
