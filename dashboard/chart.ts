import { type Html, html } from './html.ts';

export interface Bar {
  label: string;
  value: number;
  /** The whole of it, in words. */
  title: string;
  /** The true value is higher by an unknown amount. */
  isOpen: boolean;
}

// In pixels. Widths are shares, so that the text keeps its size on a narrow screen.
const [TOP, BOTTOM, OPEN_HEIGHT] = [20, 220, 14];

/** The least round number that is no less. */
function ceiling(value: number): number {
  const unit = 10 ** Math.floor(Math.log10(value));
  return unit * ([1, 2, 4, 6, 8].find((step) => step * unit >= value) ?? 10);
}

export function barChart(bars: Bar[], description: string, format: (value: number) => string): Html {
  const most = Math.max(...bars.map(({ value }) => value));
  const top = most > 0 ? ceiling(most) : 1;
  const share = (slots: number) => `${((100 * slots) / bars.length).toFixed(2)}%`;
  const heightOf = (value: number) => (value > 0 ? Math.max(Math.round(((BOTTOM - TOP) * value) / top), 2) : 0);

  const bar = ({ value, title, isOpen }: Bar, index: number) => {
    const rect = (kind: string, y: number, height: number) =>
      html`<rect class="${kind}" x="${share(index + 0.15)}" width="${share(0.7)}" y="${y}" height="${height}" rx="2"/>`;
    const y = BOTTOM - heightOf(value);
    return html`<g><title>${title}</title>${rect('known', y, BOTTOM - y)}${isOpen && rect('open', y - OPEN_HEIGHT - 1, OPEN_HEIGHT)}</g>`;
  };
  const levels = most > 0 ? [top / 2, top] : [];
  const rule = (y: number) => html`<line x1="0" x2="100%" y1="${y}" y2="${y}"/>`;
  const middle = Math.floor(bars.length / 2);
  return html`<svg class="chart" role="img" aria-label="${description}" height="${BOTTOM + 24}">
    ${[0, ...levels].map((level) => rule(BOTTOM - heightOf(level)))}
    ${bars.map(bar)}
    ${levels.map((level) => html`<text x="-8" y="${BOTTOM - heightOf(level) + 4}" text-anchor="end">${format(level)}</text>`)}
    <text y="${BOTTOM + 20}">${bars[0]?.label}</text>
    <text y="${BOTTOM + 20}" x="${share(middle + 0.5)}" text-anchor="middle">${bars[middle]?.label}</text>
    <text y="${BOTTOM + 20}" x="100%" text-anchor="end">${bars.at(-1)?.label}</text>
  </svg>`;
}
