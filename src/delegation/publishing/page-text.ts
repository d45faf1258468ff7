import type { Commit, Proposal, Target } from '../../../ports/change.ts';
import { checkRows } from '../receipt/check-rows.ts';
import { fillTemplate } from './template.ts';

export interface Credits {
  requester: string;
  url?: string;
  /** The requester's account, where it is linked and can write to the repository. */
  login?: string;
}

/** Shows as nothing, and keeps GitHub from reading what it splits as a mention, a reference or an address. */
export const JOINER = '\u2060';
const MARKER_START = '<!-- beavers:';
const SIGN_OFF = 'Made by Beavers from an approved work order.';
// GitHub finds references and addresses in the rendered text, where a backslash no longer protects them.
const REFERENCE = /#|\bGH(?=-\d)|:(?=\/\/)|\bwww(?=\.)/gi;

const quiet = (text: string) => text.replaceAll('@', `@${JOINER}`);
const literal = (text: string) => quiet(text).replace(/[\\`*_[\]<>&|~#]/g, '\\$&');

/** For words that nobody approved: they also link to nothing, and close no issue. */
export const prose = (text: string) => literal(text.replace(REFERENCE, `$&${JOINER}`)).replace(/[!$]/g, '\\$&');

/** Hidden in an issue or a comment, by which it is found after a lost reply or a crash. */
export const markerOf = ({ digest }: Pick<Proposal, 'digest'>): string => `${MARKER_START}${digest.slice(0, 24)} -->`;

/** Under a personal token, only its text tells a post of Beavers' from one of the token's owner. */
export const isOwnText = (body: string): boolean => body.includes(MARKER_START) || body.includes(SIGN_OFF);

function closing({ order }: Proposal, { requester, url, login }: Credits, facts: string[]): string[] {
  const credit = `- Requested by ${prose(requester)}${login ? ` (@${login})` : ''}${url ? ` in [this thread](${url})` : ''}`;
  return [...(order.links ? [literal(order.links)] : []), '---', [credit, ...facts].join('\n'), SIGN_OFF];
}

/** Only approved words and checked facts. Nothing that the coder said is published. */
export function pullRequestText(
  proposal: Proposal,
  { target, commit, credits }: { target: Target; commit: Commit; credits: Credits },
  { head, template }: { head: string; template: string },
) {
  const rows = checkRows(commit, target.base).map(([label, ...parts]) => {
    const text = parts.map((part) => (typeof part === 'string' ? part : part.text)).join('');
    return `- ${prose(`${label}: ${text}`)}`;
  });
  const about = fillTemplate(template, literal(target.item.task));
  const body = [about, ...closing(proposal, credits, [`- Commit: ${head}`, ...rows])];
  return { title: quiet(target.title), body: body.join('\n\n') };
}

/** The card's text, unchanged. Its mentions, images and markup were refused before the card was shown. */
export function issueText(proposal: Proposal, { item, title }: Target, credits: Credits) {
  return { title, body: [item.task, ...closing(proposal, credits, []), markerOf(proposal)].join('\n\n') };
}

/** Adds the addresses that the text lacks, so it is safe to repeat. */
export function withLinks(body: string, urls: string[]): string {
  const lines = new Set(body.split(/\r?\n/));
  const missing = urls.map((url) => `- Goes with ${url}`).filter((line) => !lines.has(line));
  return missing.length > 0 ? `${body}\n\n${missing.join('\n')}` : body;
}
