import type { RunEvent } from '../ports/run-event.ts';
import { type Content, type Html, html } from './html.ts';

function receiptLine(line: string): Content {
  const [, label, value = ''] = /^([A-Z][\w ]{1,30}): (.*)$/.exec(line) ?? [];
  if (!label) return html`<p class="text">${line}</p>`;
  const isPage = /^(Issue|(Draft p|P)ull request)$/.test(label) && /^https?:\/\/\S+$/.test(value);
  return html`<p class="fact"><span class="muted">${label}</span><span>${
    isPage ? html`<a href="${value}" rel="noreferrer">${value}</a>` : value
  }</span></p>`;
}

export function receiptCard({ text, published, failing }: Extract<RunEvent, { type: 'receipt' }>): Html {
  const [headline, ...lines] = text.split('\n');
  // With a failing check it holds what the check printed, which must not pass for a fact or become a link.
  const body = failing ? html`<pre>${lines.join('\n')}</pre>` : lines.map(receiptLine);
  return html`<div class="card receipt ${published && !failing ? 'good' : 'bad'}"><h3>${headline}</h3>${body}</div>`;
}
