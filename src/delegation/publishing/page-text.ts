import type { Commit, Proposal, Target } from '../../../ports/change.ts';
import { titleOf } from '../order/work-order.ts';
import { checkRows } from '../receipt/check-rows.ts';

export interface Credits {
  requester: string;
  url?: string;
}

// A word joiner keeps `@name` from paging anyone.
const quiet = (text: string) => text.replaceAll('@', '@\u2060');
const literal = (text: string) => quiet(text).replace(/[\\`*_[\]<>&|~#!]/g, '\\$&');

/** Hidden in an issue's text, by which it is found after a lost reply or a crash. */
export const issueMarker = ({ digest }: Proposal): string => `<!-- beavers:${digest.slice(0, 24)} -->`;

const closing = ({ order }: Proposal, { requester, url }: Credits, facts: string[]) => [
  ...(order.links ? [literal(order.links)] : []),
  '---',
  [`- Requested by ${literal(requester)}${url ? ` in [this thread](${url})` : ''}`, ...facts].join('\n'),
  'Opened by Beavers from an approved work order.',
];

/** Only approved words and checked facts. Nothing that the coder said is published. */
export function pullRequestText(proposal: Proposal, target: Target, commit: Commit, credits: Credits) {
  const rows = checkRows(commit, target.base).map(([label, ...parts]) => {
    const text = parts.map((part) => (typeof part === 'string' ? part : part.text)).join('');
    return `- ${literal(`${label}: ${text}`)}`;
  });
  const body = [literal(target.item.task), ...closing(proposal, credits, [`- Commit: ${commit.id}`, ...rows])];
  return { title: quiet(titleOf(proposal, target)), body: body.join('\n\n') };
}

/** The card's text, unchanged. Its mentions, images and markup were refused before the card was shown. */
export function issueText(proposal: Proposal, target: Target, credits: Credits) {
  const body = [target.item.task, ...closing(proposal, credits, []), issueMarker(proposal)];
  return { title: titleOf(proposal, target), body: body.join('\n\n') };
}

/** Adds the addresses that the text lacks, so it is safe to repeat. */
export function withLinks(body: string, urls: string[]): string {
  const lines = new Set(body.split(/\r?\n/));
  const missing = urls.map((url) => `- Goes with ${url}`).filter((line) => !lines.has(line));
  return missing.length > 0 ? `${body}\n\n${missing.join('\n')}` : body;
}
