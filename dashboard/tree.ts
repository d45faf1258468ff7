import type { Run } from '../ports/run.ts';
import type { RecordedEvent } from '../ports/run-event.ts';
import { counted, duration } from '../src/text.ts';
import { type Content, type Html, html } from './html.ts';
import type { Visit } from './page.ts';
import { brief } from './run-table.ts';
import { price, spendOf } from './spend.ts';
import { capitalised, stateLabel } from './standing.ts';
import { type Step, timeline } from './timeline.ts';
import { badge, number } from './widgets.ts';

const asText = (value: unknown) => (typeof value === 'string' ? value : JSON.stringify(value, null, 2));
const took = (ms: number) => (ms < 1000 ? `${Math.round(ms)} ms` : duration(ms));

/** Input is JSON unless it was cut short or redacted. */
function fieldsOf(input: string): [string, string][] {
  try {
    const parsed = JSON.parse(input);
    if (parsed?.constructor === Object) return Object.entries(parsed).map(([name, value]) => [name, asText(value)]);
  } catch {}
  return [['input', input]];
}

const errorOf = ({ end }: Step): [string, string][] => (end && 'error' in end ? [['error', asText(end.error)]] : []);

function disclosure(name: string, fields: [string, string][], aside?: Content): Html {
  return html`<details><summary class="row">
    <code class="name">${name}</code><span class="gist">${brief(fields.map(([, value]) => value).join(' · '))}</span>${aside}
  </summary><dl class="fields">${fields.map(([label, value]) => html`<dt>${label}</dt><dd><pre>${value}</pre></dd>`)}</dl></details>`;
}

export const toolCall = (name: string, input: string): Html => disclosure(name, fieldsOf(input));

/** A run's states, the turns in each and the tool calls of each turn. */
export async function tree({ people }: Visit, run: Run, events: RecordedEvent[]): Promise<Content> {
  const phases = timeline(events);
  const turns = phases.flatMap(({ steps }) => steps.filter(({ event }) => event.type === 'turn'));
  const longest = events.reduce((most, { event }) => Math.max(most, ('ms' in event && Number(event.ms)) || 0), 1);
  const timing = (ms: number) =>
    html`<span class="timing">${took(ms)}<svg aria-hidden="true"><rect width="${Math.max((100 * ms) / longest, 3).toFixed(1)}%" height="100%" rx="2"/></svg></span>`;

  function ending({ end }: Step): Content {
    if (end) return [!end.ok && badge('Failed', 'bad'), timing(end.ms)];
    return run.state.is === 'done' ? badge('Did not finish', 'plain') : badge('Running', 'busy');
  }

  async function describe(step: Step): Promise<Html> {
    const { event } = step;
    switch (event.type) {
      case 'turn': {
        const { input, cacheRead, output } = event.tokens;
        const cost = price(spendOf(event));
        return html`<div class="row"><strong>Turn ${turns.indexOf(step) + 1}</strong><span class="gist">
          ${event.model} · ${number(input)} in${cacheRead > 0 && ` (${number(cacheRead)} cached)`}, ${number(output)} out ·
          ${cost === 'unknown' ? 'cost unknown' : cost}</span>${timing(event.ms)}</div>`;
      }
      case 'tool-start':
        return disclosure(event.name, [...fieldsOf(event.input), ...errorOf(step)], ending(step));
      case 'step':
        return html`<p class="row">${event.text}</p>`;
      case 'decision':
        return html`<p class="row"><span><strong>${capitalised(event.verdict)}</strong> by
          ${await people.link(run.trigger, { id: event.by })}: <code>${event.digest}</code></span></p>`;
      case 'receipt':
        return html`<p class="row"><a href="#receipt">${event.text.split('\n')[0]}</a></p>`;
      case 'failure':
        return html`<p class="row">${badge('Failed', 'bad')}<span class="text">${event.message}</span></p>`;
      default: {
        const { type, ...fields } = event;
        return disclosure(
          type,
          Object.entries(fields).map(([name, value]) => [name, asText(value)]),
        );
      }
    }
  }

  async function list(steps: Step[]): Promise<Html> {
    const item = async (step: Step) =>
      html`<li id="event-${step.index}">${await describe(step)}${step.calls.length > 0 && (await list(step.calls))}</li>`;
    return html`<ol>${await Promise.all(steps.map(item))}</ol>`;
  }

  if (phases.length === 0) return undefined;
  const shown = phases.map(
    async ({ index, state, steps }) =>
      html`<li id="phase-${index}"><h3>${stateLabel(state)}</h3>${await list(steps)}</li>`,
  );
  return html`<ol class="tree card" aria-label="${counted(turns.length, 'turn')}">${await Promise.all(shown)}</ol>`;
}
