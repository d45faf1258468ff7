import type { Block, Message, Span } from '../ports/message.ts';
import { type Content, type Html, html } from './html.ts';

export type Tone = 'good' | 'bad' | 'waiting' | 'busy' | 'plain';

export const number = (value: number): string => String(value).replace(/\B(?=(\d{3})+$)/g, ',');

export const date = (at: number): string => new Date(at).toISOString().slice(0, 10);

export function time(at: number): Html {
  const iso = new Date(at).toISOString();
  return html`<time datetime="${iso}">${date(at)} ${iso.slice(11, 19)}</time>`;
}

export const badge = (label: string, tone: Tone): Html => html`<span class="badge ${tone}">${label}</span>`;

export const empty = (headline: string, help: Content): Html =>
  html`<div class="empty"><p><strong>${headline}</strong></p><p>${help}</p></div>`;

export const section = (id: string, title: string, body: Content): Html =>
  html`<section id="${id}" aria-labelledby="${id}-title"><h2 id="${id}-title">${title}</h2>${body}</section>`;

export const figures = (items: [label: string, value: Content, note?: Content][]): Html =>
  html`<dl class="figures">${items.map(
    ([label, value, note]) =>
      html`<div><dt>${label}</dt><dd>${value}</dd>${note && html`<dd class="note">${note}</dd>`}</div>`,
  )}</dl>`;

export interface Column {
  label: string;
  /** `main` takes the spare width. */
  kind?: 'main' | 'number';
}

/** A row's id lets a live update keep it, and the focus in it. */
export function table(label: string, columns: Column[], rows: { id?: string; cells: Content[] }[]): Html {
  const cell = (content: Content, index: number) =>
    html`<td class="${columns[index]?.kind}" data-label="${columns[index]?.label}">${content}</td>`;
  return html`<div class="card flush"><table aria-label="${label}">
    <thead><tr>${columns.map((column) => html`<th scope="col" class="${column.kind}">${column.label}</th>`)}</tr></thead>
    <tbody>${rows.map(({ id, cells }) => html`<tr${id && html` id="${id}"`}>${cells.map(cell)}</tr>`)}</tbody>
  </table></div>`;
}

export function pager(links: { newest?: string; older?: string; olderLabel?: Content }): Content {
  const { newest, older, olderLabel = 'Older' } = links;
  return (
    (newest || older) &&
    html`<nav class="pager" aria-label="Pages">
      ${newest && html`<a class="button" href="${newest}">Newest</a>`}
      ${older && html`<a class="button" rel="next" href="${older}">${olderLabel}</a>`}
    </nav>`
  );
}

export const field = (label: string, name: string, value: string | undefined, type = 'search'): Html =>
  html`<label>${label}<input type="${type}" name="${name}" value="${value}" maxlength="200"></label>`;

export const filters = (action: string, fields: Content, isSet: boolean): Html =>
  html`<form id="filters" class="filters" role="search" action="${action}">
    ${fields}<button>Filter</button>${isSet && html`<a href="${action}">Clear</a>`}
  </form>`;

function span({ text, url, code, bold }: Span): Content {
  if (url && /^https?:\/\//.test(url)) return html`<a href="${url}" rel="noreferrer">${text}</a>`;
  if (code) return html`<code>${text}</code>`;
  return bold ? html`<strong>${text}</strong>` : text;
}

/** A card, much as Slack shows it. */
export function card({ blocks }: Pick<Message, 'blocks'>, redact: (text: string) => Promise<string>): Promise<Html[]> {
  const show = async (block: Block) => {
    if (block.kind === 'code') return html`<pre>${await redact(block.text)}</pre>`;
    const spans = await Promise.all(block.spans.map(async (one) => span({ ...one, text: await redact(one.text) })));
    return block.kind === 'quote'
      ? html`<blockquote class="text">${spans}</blockquote>`
      : html`<p class="text">${spans}</p>`;
  };
  return Promise.all(blocks.map(show));
}
