import { counted, duration } from '../../src/text.ts';
import { html } from '../html.ts';
import { type Page, Refusal, type Visit } from '../page.ts';
import { originOf } from '../people.ts';
import { receiptCard } from '../receipt.ts';
import { titleOf } from '../run-table.ts';
import { price, spendOf, total } from '../spend.ts';
import { standing } from '../standing.ts';
import { tree } from '../tree.ts';
import { badge, empty, figures, number, section, time } from '../widgets.ts';
import { pendingCard } from './approvals.ts';

export async function runPage(visit: Visit): Promise<Page> {
  const { records, people, given } = visit;
  const [run] = await records.runs([given.id ?? '']);
  if (!run) throw new Refusal(404, 'There is no such run. Finished runs are deleted after a time.');
  const recorded = await records.events([run.id]);
  const events = recorded.map(({ event }) => event);
  const spend = total(events.map(spendOf));
  const ends = events.filter((event) => event.type === 'tool-end');
  const failed = ends.filter(({ ok }) => !ok).length;
  const receipts = events.filter((event) => event.type === 'receipt');
  const [title, words, pending] = await Promise.all([
    titleOf(visit, run),
    people.words(run.trigger),
    pendingCard(visit, run),
  ]);
  const lastAt = recorded.at(-1)?.at ?? 0;
  const isDone = run.state.is === 'done';

  const steps = (await tree(visit, run, recorded)) ?? empty('No turns', 'No model call is on record for this run.');
  return {
    tab: 'Runs',
    title,
    // Events are stored a moment after the state that they lead to.
    live: !isDone || !events.some((event) => event.type === 'state' && event.state === 'done'),
    lead: html`${badge(...standing(run, events))} ${run.trigger.actor && [await people.link(run.trigger), ' · ']}
      ${originOf(run.trigger)} · ${time(run.createdAt)} · <code>${run.id}</code>`,
    body: [
      figures([
        ['Turns', spend.calls, `over ${duration(Math.max(lastAt - run.createdAt, 0))}`],
        ['Tool calls', events.filter(({ type }) => type === 'tool-start').length, failed > 0 && `${failed} failed`],
        ['Tokens', number(spend.input + spend.output), `${number(spend.input)} in, ${number(spend.output)} out`],
        ['Cost', price(spend), spend.unpriced > 0 && `no price for ${counted(spend.unpriced, 'call')}`],
      ]),
      words && words !== title && section('request', 'Request', html`<p class="card text">${words}</p>`),
      pending && section('pending', 'Waiting for a person', pending),
      html`<div id="work" class="columns">
        ${section('steps', 'Turns and tools', steps)}
        ${receipts.length > 0 && section('receipt', 'Receipt', receipts.map(receiptCard))}
      </div>`,
    ],
  };
}
