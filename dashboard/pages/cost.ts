import { counted } from '../../src/text.ts';
import { barChart } from '../chart.ts';
import { address, html } from '../html.ts';
import { type Page, Refusal, type Visit } from '../page.ts';
import { price, type Spend, total } from '../spend.ts';
import { date, empty, figures, number, section, table } from '../widgets.ts';

const RANGES = [7, 30, 90];
const DAY = new Intl.DateTimeFormat('en', { month: 'short', day: 'numeric', timeZone: 'UTC' });
const TOKENS = new Intl.NumberFormat('en', { notation: 'compact' });
const DOLLARS = new Intl.NumberFormat('en', { style: 'currency', currency: 'USD', maximumSignificantDigits: 2 });

type Labelled = [label: string, spend: Spend];

const tokens = ({ input, output }: Spend) => input + output;

function spendTable(title: string, first: string, rows: Labelled[]) {
  const numbers = ['Calls', 'Tokens in', 'Tokens out', 'Cost'].map((label) => ({ label, kind: 'number' as const }));
  const cells = ([label, spend]: Labelled) => [
    label,
    ...[spend.calls, spend.input, spend.output].map(number),
    price(spend),
  ];
  return table(
    title,
    [{ label: first, kind: 'main' }, ...numbers],
    rows.map((row) => ({ cells: cells(row) })),
  );
}

/** With no price at all, a chart of dollars would be flat, and would look free. */
function chart(days: Labelled[], all: Spend) {
  const isPriced = all.unpriced < all.calls;
  const bars = days.map(([label, spend]) => ({
    label: DAY.format(Date.parse(label)),
    value: isPriced ? spend.cost : tokens(spend),
    title: `${label}: ${spend.calls > 0 ? `${price(spend)}, ${number(tokens(spend))} tokens` : 'no calls on record'}`,
    isOpen: isPriced && spend.unpriced > 0,
  }));
  const title = isPriced ? 'Cost per day' : 'Tokens per day';
  const highest = bars.reduce((most, bar) => (bar.value >= most.value ? bar : most));
  const description = `${title}. The highest is ${highest.title}. The table "By day" has every figure.`;
  return section(
    'chart',
    title,
    html`<figure class="card">${barChart(bars, description, (isPriced ? DOLLARS : TOKENS).format)}${
      all.unpriced > 0 &&
      html`<figcaption>${isPriced ? 'A dashed top marks a day with calls whose price is unknown.' : 'No price is known, so this shows tokens.'}
        Give a model's price under <code>[prices]</code> in <code>beavers.toml</code>.</figcaption>`
    }</figure>`,
  );
}

export async function costPage({ records, given }: Visit): Promise<Page> {
  const count = Number(given.days ?? 30);
  if (!RANGES.includes(count)) throw new Refusal(400, `"days" in this address must be one of ${RANGES.join(', ')}.`);
  const found = await records.spend(count);
  const days = found.map(({ day, models }): Labelled => [date(day), total(models)]);
  const all = total(days.map(([, spend]) => spend));
  const models = [
    ...Map.groupBy(
      found.flatMap(({ models }) => models),
      ({ model }) => model,
    ),
  ]
    .map(([model, parts]): Labelled => [model, total(parts)])
    .sort(([, a], [, b]) => b.cost - a.cost);
  const range = (days: number) =>
    html`<a class="button" href="${address('/cost', { days })}"${days === count && html` aria-current="true"`}>${days} days</a>`;

  return {
    tab: 'Cost',
    title: 'Cost',
    lead: "What model calls cost, in US dollars, from their tokens and each model's price.",
    body: [
      html`<nav class="ranges" aria-label="Period">${RANGES.map(range)}</nav>`,
      all.calls === 0
        ? empty(`No model calls in the last ${count} days`, 'Each call is counted here as soon as it ends.')
        : [
            figures([
              [`Last ${count} days`, price(all), all.unpriced > 0 && `no price for ${counted(all.unpriced, 'call')}`],
              ['Today', price(total(found.at(-1)?.models ?? []))],
              ['Model calls', number(all.calls)],
              ['Tokens', number(tokens(all))],
            ]),
            chart(days, all),
            section('models', 'By model', spendTable('By model', 'Model', models)),
            section('days', 'By day', spendTable('By day', 'Day', days.filter(([, { calls }]) => calls > 0).reverse())),
          ],
    ],
  };
}
