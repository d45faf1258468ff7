import type { Entry, EntryKind } from '../../ports/dashboard.ts';
import { DAY_MS } from '../../src/durations.ts';
import { address, type Content, html, runAddress } from '../html.ts';
import { type Page, Refusal, startOf, type Visit } from '../page.ts';
import { receiptCard } from '../receipt.ts';
import { titleOf } from '../run-table.ts';
import { capitalised, sequelOf } from '../standing.ts';
import { toolCall } from '../tree.ts';
import { badge, type Column, date, empty, field, filters, pager, table, time } from '../widgets.ts';

const PER_PAGE = 50;
const KINDS = new Map<string, [label: string, kind: EntryKind]>([
  ['requests', ['Requests', 'request']],
  ['tools', ['Tool calls', 'tool-start']],
  ['decisions', ['Decisions', 'decision']],
  ['receipts', ['Receipts', 'receipt']],
]);
const COLUMNS: Column[] = [
  { label: 'When' },
  { label: 'What' },
  { label: 'Person' },
  { label: 'Detail', kind: 'main' },
  { label: 'Run' },
];

async function describe(visit: Visit, { run, event }: Entry): Promise<[what: Content, detail: Content]> {
  if (event?.type === 'tool-start') return [badge('Tool call', 'plain'), toolCall(event.name, event.input)];
  if (event?.type === 'decision') {
    const tone = event.verdict === 'approved' ? 'good' : 'waiting';
    return [badge(capitalised(event.verdict), tone), html`Digest <code>${event.digest}</code>`];
  }
  if (event?.type !== 'receipt')
    return [badge(run.trigger.actor && !sequelOf(run) ? 'Asked' : 'Started', 'busy'), await titleOf(visit, run)];
  return [
    event.published ? badge('Published', 'good') : badge('Receipt', 'bad'),
    html`<details><summary>${event.text.split('\n')[0]}</summary>${receiptCard(event)}</details>`,
  ];
}

function endOfDay(until: string | undefined): number {
  if (until === undefined) return Number.POSITIVE_INFINITY;
  const start = /^\d{4}-\d\d-\d\d$/.test(until) ? Date.parse(until) : Number.NaN;
  if (Number.isNaN(start) || date(start) !== until)
    throw new Refusal(400, `"${until}" is not a date. Write it as 2026-01-31.`);
  return start + DAY_MS;
}

export async function auditPage(visit: Visit): Promise<Page> {
  const { kind, person, text, until, before } = visit.given;
  const filter = { kind, person, text, until };
  const isFiltered = Object.values(filter).some(Boolean);
  const kinds = [...KINDS].filter(([name]) => !kind || name === kind).map(([, [, one]]) => one);
  if (kinds.length === 0)
    throw new Refusal(400, `"${kind}" is not a kind of record. Use ${[...KINDS.keys()].join(', ')}.`);
  const start = Math.min(startOf(visit), endOfDay(until));
  const { entries, older } = await visit.records.entries({ kinds, person, text, before: start, limit: PER_PAGE });

  const row = async (entry: Entry) => {
    const { at, run, event } = entry;
    const [what, detail] = await describe(visit, entry);
    const who = await visit.people.link(run.trigger, {
      id: event?.type === 'decision' ? event.by : undefined,
      withId: true,
    });
    return {
      cells: [
        time(at),
        what,
        who,
        detail,
        html`<a href="${runAddress(run.id)}"><code>${run.id.slice(0, 8)}</code></a>`,
      ],
    };
  };
  const options = [...KINDS].map(
    ([name, [label]]) => html`<option value="${name}"${name === kind && html` selected`}>${label}</option>`,
  );
  const nothing =
    isFiltered || before
      ? empty(
          'Nothing matches',
          older ? 'Nothing so far. The search can go further back.' : 'Clear a filter to see more.',
        )
      : empty('Nothing is on record yet', 'The first request to Beavers starts the record.');
  return {
    tab: 'Audit',
    title: 'Audit record',
    lead: 'Who asked, who approved which digest, every tool call, and what was published.',
    body: [
      filters(
        address('/audit'),
        [
          html`<label>Kind<select name="kind"><option value="">Everything</option>${options}</select></label>`,
          field("Person's ID", 'person', person),
          field('Containing', 'text', text),
          field('Up to', 'until', until, 'date'),
        ],
        isFiltered,
      ),
      entries.length > 0 ? table('Audit record', COLUMNS, await Promise.all(entries.map(row))) : nothing,
      pager({
        newest: before && address('/audit', filter),
        older: older ? address('/audit', { ...filter, before: older }) : undefined,
        olderLabel: older && entries.length < PER_PAGE ? html`Search before ${time(older)}` : undefined,
      }),
    ],
  };
}
