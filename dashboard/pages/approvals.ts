import type { Run } from '../../ports/run.ts';
import { orderCard } from '../../src/delegation/order/order-card.ts';
import { renderReceipt } from '../../src/delegation/receipt/receipt.ts';
import { type Html, html } from '../html.ts';
import type { Page, Visit } from '../page.ts';
import { runLink } from '../run-table.ts';
import { AWAITING, countOf } from '../standing.ts';
import { card, empty, time } from '../widgets.ts';

const LISTED = 50;

function pendingOf({ id, state }: Run) {
  if (state.is === 'offered') return { message: state.offer.card, expiresAt: state.expiresAt };
  if (state.is === 'kept') {
    const { receipt, change, expiresAt } = state.kept;
    return { message: renderReceipt(receipt), digest: change.proposal.digest, expiresAt };
  }
  if (state.is !== 'waiting') return undefined;
  const { proposal } = state.change;
  return { message: orderCard(id, proposal), digest: proposal.digest, expiresAt: proposal.expiresAt };
}

/** What a person is being asked to decide, if anything. */
export async function pendingCard(visit: Visit, run: Run): Promise<Html | undefined> {
  const pending = pendingOf(run);
  if (!pending) return undefined;
  const { message, digest, expiresAt } = pending;
  return html`<article id="pending-${run.id}" class="card pending">
    <p class="kicker">${message.title ?? 'Offer'}</p>
    ${await card(message, visit.redact)}
    <div class="meta">
      <span>Asked by ${await visit.people.link(run.trigger)}: ${await runLink(visit, run)}</span>
      <span>Expires ${time(expiresAt)}</span>
      ${digest && html`<span>Digest <code>${digest}</code></span>`}
    </div>
  </article>`;
}

export async function approvalsPage(visit: Visit): Promise<Page> {
  const runs = await visit.records.inStates(AWAITING, LISTED);
  const count = countOf(visit.counts, AWAITING);
  return {
    tab: 'Approvals',
    title: 'Approvals',
    lead: [
      'What waits for a person. Decide it where it was asked.',
      count > LISTED && ` These are the newest ${LISTED} of ${count}.`,
    ],
    live: true,
    body:
      runs.length > 0
        ? await Promise.all(runs.map((run) => pendingCard(visit, run)))
        : empty('Nothing is waiting', 'Ask Beavers for a change, and its work order shows here until someone decides.'),
  };
}
