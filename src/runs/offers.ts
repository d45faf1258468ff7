import { hash } from 'node:crypto';
import type { Clock } from '../../ports/clock.ts';
import type { Block, Button } from '../../ports/message.ts';
import type { Deed, Offer } from '../../ports/offer.ts';
import type { Decision, Run, RunStore } from '../../ports/run.ts';
import type { Press } from '../../ports/trigger.ts';
import { line, person } from '../conversation/message.ts';
import type { Outbox } from '../conversation/outbox.ts';
import { DAY_MS } from '../durations.ts';
import { messageOf } from '../text.ts';
import type { Runner, Steps } from './runner.ts';
import { showIn } from './slots.ts';

export type DeedHandlers<Kind extends Deed = Deed> = {
  [Name in Kind['is']]: {
    /** Why this person may not decide, if they may not. By default only the requester may. */
    obstacle?(deed: Extract<Kind, { is: Name }>, run: Run, actor: string): Promise<string | undefined>;
    /** Says what came of it. It may run again after a crash, and must be safe to. */
    perform(deed: Extract<Kind, { is: Name }>, run: Run, decision: Decision): Promise<Block>;
  };
};

export interface OfferParts {
  runs: RunStore;
  runner: Runner;
  outbox: Outbox;
  clock: Clock;
  deeds: DeedHandlers;
}

const OPEN_MS = 7 * DAY_MS;
const ATTEMPTS = 3;

/** Each offer is a run of its own, so that its buttons work whatever becomes of the first. Safe to repeat. */
export async function makeOffers(
  { runner, clock }: Pick<OfferParts, 'runner' | 'clock'>,
  { id, trigger, createdAt, version }: Run,
  offers: Offer[] = [],
): Promise<void> {
  for (const [index, offer] of offers.entries()) {
    const suffix = `-offer${version}.${index}`;
    const run = {
      id: id + suffix,
      trigger: { ...trigger, key: trigger.key + suffix },
      state: { is: 'offering', offer, expiresAt: clock.now() + OPEN_MS } as const,
      ...{ version: 0, createdAt, admitted: false },
    };
    await runner.begin(run);
  }
}

const onlyRequester = async (_: Deed, { trigger }: Run, actor: string) =>
  actor === trigger.actor ? undefined : 'Only the person who asked can decide this.';

/** Returns what to tell the person, if their press changes nothing. */
export async function pressOffer(parts: OfferParts, press: Press): Promise<string | undefined> {
  const { runs, runner, clock, deeds } = parts;
  const run = await runs.get(press.value);
  if (run?.state.is !== 'offering' && run?.state.is !== 'offered') return 'This has already been decided.';
  const { offer, expiresAt } = run.state;
  const { obstacle = onlyRequester } = deeds[offer.deed.is];
  const refusal = await obstacle(offer.deed as never, run, press.actor);
  if (refusal) return refusal;
  const at = clock.now();
  const verdict = press.action === 'decline' ? 'rejected' : at > expiresAt ? 'expired' : 'approved';
  const moved = await runner.redirect(run, { is: 'chosen', offer, decision: { verdict, by: press.actor, at } });
  return moved ? undefined : pressOffer(parts, press);
}

export const offerSteps = ({ outbox, deeds }: OfferParts): Pick<Steps, 'offering' | 'chosen'> => ({
  async offering(run) {
    const { offer } = run.state;
    const buttons: Button[] = [
      { label: offer.accept, action: 'accept', value: run.id, style: 'primary' },
      { label: 'No', action: 'decline', value: run.id, style: 'danger' },
    ];
    await showIn(outbox, run, 'reply', { ...offer.card, buttons });
    return { ...run.state, is: 'offered' };
  },

  async chosen(run, { attempt, emit }) {
    const { offer, decision } = run.state;
    const digest = hash('sha256', JSON.stringify(offer.deed));
    if (attempt === 1) emit({ type: 'decision', digest, verdict: decision.verdict, by: decision.by });
    const ending = async () => {
      if (decision.verdict === 'expired') return line('Nobody accepted this within a week, so nothing was done.');
      if (decision.verdict !== 'approved') return line('Declined by ', person(decision.by), '.');
      return deeds[offer.deed.is].perform(offer.deed as never, run, decision).catch((error) => {
        if (!error.permanent && attempt < ATTEMPTS) throw error;
        const message = `This was not done. ${messageOf(error)}`;
        emit({ type: 'failure', message });
        return line(message);
      });
    };
    return { is: 'telling', slot: 'reply', message: { ...offer.card, blocks: [...offer.card.blocks, await ending()] } };
  },
});
