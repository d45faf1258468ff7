import type { Run } from '../../ports/run.ts';
import { clip, moment } from '../../src/text.ts';
import { html } from '../html.ts';
import type { Page, Visit } from '../page.ts';
import { runLink, runTable } from '../run-table.ts';
import { countOf, HELD } from '../standing.ts';
import { empty, figures, number, section, table, time } from '../widgets.ts';

const LISTED = 50;

const newestOf = (count: number) =>
  count > LISTED && html`<p class="muted">The newest ${LISTED} of ${number(count)}.</p>`;

async function deadLetter(visit: Visit, run: Run) {
  const { id, state } = run;
  if (state.is !== 'dead') return [];
  const what = html`${await runLink(visit, run)}<p class="text">${clip(await visit.redact(state.problem), 1000)}</p>`;
  return [{ id: `dead-${id}`, cells: [what, time(state.at), html`<code>beavers retry ${id.slice(0, 8)}</code>`] }];
}

export async function queuePage(visit: Visit): Promise<Page> {
  const { records, counts } = visit;
  const { pause, isQuiet, queued, schedules } = await visit.unattended();
  const held = await records.inStates(HELD, LISTED);
  const dead = (
    await Promise.all((await records.inStates(['dead'], LISTED)).map((run) => deadLetter(visit, run)))
  ).flat();
  const until = pause && `until ${pause.until ? moment(pause.until) : 'beavers resume'}`;
  const scheduled = schedules.map(({ path, summary }) => ({ cells: [summary, html`<code>${path}</code>`] }));

  return {
    tab: 'Queue',
    title: 'Queue',
    lead: 'Schedules, work that is waiting its turn, and work that was given up.',
    live: true,
    body: [
      figures([
        ['Unattended work', pause ? 'Paused' : isQuiet ? 'Quiet hours' : 'On', until],
        ['Jobs in the queue', number(queued), 'of every kind'],
        ['Unattended, waiting', number(countOf(counts, HELD))],
        ['Dead letters', number(counts.dead ?? 0)],
      ]),
      section(
        'dead',
        'Dead letters',
        dead.length > 0
          ? [
              newestOf(counts.dead ?? 0),
              table(
                'Dead letters',
                [{ label: 'What failed', kind: 'main' }, { label: 'Given up' }, { label: 'To try again' }],
                dead,
              ),
            ]
          : empty('No dead letters', 'Unattended work that keeps failing rests here until you retry it.'),
      ),
      section(
        'waiting',
        'Waiting',
        held.length > 0
          ? [newestOf(countOf(counts, HELD)), await runTable(visit, 'Waiting', held)]
          : empty('Nothing is waiting', 'Events wait here during a pause or quiet hours.'),
      ),
      section(
        'schedules',
        'Schedules',
        scheduled.length > 0
          ? table('Schedules', [{ label: 'Schedule', kind: 'main' }, { label: 'File' }], scheduled)
          : empty('No schedules', 'Ask Beavers for one, such as "Every Monday at 9, list the failing checks".'),
      ),
    ],
  };
}
