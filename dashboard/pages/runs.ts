import { counted } from '../../src/text.ts';
import { address, html } from '../html.ts';
import { type Page, startOf, type Visit } from '../page.ts';
import { runTable } from '../run-table.ts';
import { price, total } from '../spend.ts';
import { AWAITING, countOf, WORKING } from '../standing.ts';
import { empty, field, figures, filters, number, pager, section, time } from '../widgets.ts';

const PER_PAGE = 30;

async function overview({ records, counts }: Visit) {
  const today = total((await records.spend(1)).flatMap(({ models }) => models));
  const to = (path: string, value: string) => html`<a href="${address(path)}">${value}</a>`;
  return figures([
    ['Working now', number(countOf(counts, WORKING))],
    ['Waiting for a person', to('/approvals', number(countOf(counts, AWAITING)))],
    ['Dead letters', to('/queue', number(counts.dead ?? 0))],
    ['Cost today', to('/cost', price(today)), counted(today.calls, 'model call')],
  ]);
}

export async function runsPage(visit: Visit): Promise<Page> {
  const { records, given } = visit;
  const { text, before } = given;
  const isFirst = !text && !before;
  const { entries, older } = await records.entries({
    kinds: ['request'],
    before: startOf(visit),
    text,
    limit: PER_PAGE,
  });
  const runs = await records.runs(entries.map(({ run }) => run.id));
  // A long change must not drop out of sight behind newer questions.
  const working = isFirst ? await records.inStates(WORKING, PER_PAGE) : [];
  const earlier = working.filter(({ id }) => !runs.some((run) => run.id === id));

  const nothing = isFirst
    ? empty('No runs yet', html`Mention Beavers in Slack, or run <code>beavers ask "How is this tested?"</code>.`)
    : empty('No runs match', older ? 'None so far. The search can go further back.' : 'Try fewer words.');
  return {
    tab: 'Runs',
    title: 'Runs',
    lead: 'Every request and unattended job, newest first.',
    live: isFirst,
    body: [
      isFirst && (await overview(visit)),
      earlier.length > 0 &&
        section('earlier', 'Older, and still working', await runTable(visit, 'Still working', earlier)),
      filters(address(''), field('Search requests', 'text', text), Boolean(text)),
      html`<div id="runs">${runs.length > 0 ? await runTable(visit, 'Runs', runs) : nothing}</div>`,
      pager({
        newest: before && address('', { text }),
        older: older ? address('', { text, before: older }) : undefined,
        olderLabel: older && runs.length < PER_PAGE ? html`Search before ${time(older)}` : undefined,
      }),
    ],
  };
}
