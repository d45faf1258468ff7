import type { Run } from '../ports/run.ts';
import { oneLine } from '../src/secrets/sanitise.ts';
import { type Html, html, runAddress } from './html.ts';
import type { Visit } from './page.ts';
import { price, spendOf, total } from './spend.ts';
import { sequelOf, standing, untitled } from './standing.ts';
import { badge, type Column, number, table, time } from './widgets.ts';

const COLUMNS: Column[] = [
  { label: 'Request', kind: 'main' },
  { label: 'Status' },
  { label: 'Asked by' },
  { label: 'Started' },
  { label: 'Tools', kind: 'number' },
  { label: 'Tokens', kind: 'number' },
  { label: 'Cost', kind: 'number' },
];

export function brief(text: string, characters = 110): string {
  const line = oneLine(text.slice(0, characters * 4));
  return line.length > characters ? `${line.slice(0, characters)}…` : line;
}

export async function titleOf({ people }: Visit, run: Pick<Run, 'id' | 'trigger'>): Promise<string> {
  const title = brief((await people.words(run.trigger)) || untitled(run));
  return sequelOf(run) ? `${sequelOf(run)}, after: ${title}` : title;
}

export const runLink = async (visit: Visit, run: Pick<Run, 'id' | 'trigger'>): Promise<Html> =>
  html`<a href="${runAddress(run.id)}">${await titleOf(visit, run)}</a>`;

export async function runTable(visit: Visit, label: string, runs: Run[]): Promise<Html> {
  const recorded = Map.groupBy(await visit.records.events(runs.map(({ id }) => id)), ({ runId }) => runId);
  const row = async (run: Run) => {
    const events = (recorded.get(run.id) ?? []).map(({ event }) => event);
    const spend = total(events.map(spendOf));
    const cells = [
      await runLink(visit, run),
      badge(...standing(run, events)),
      await visit.people.link(run.trigger),
      time(run.createdAt),
      events.filter(({ type }) => type === 'tool-start').length,
      number(spend.input + spend.output),
      price(spend),
    ];
    return { id: `run-${run.id}`, cells };
  };
  return table(label, COLUMNS, await Promise.all(runs.map(row)));
}
