import type { Commit, OrderItem, WorkOrder } from '../../ports/change.ts';
import { testSummary } from './receipt.ts';

export interface Credits {
  requester: string;
  url?: string;
  /** The order's pull requests that were opened before this one. */
  related: string[];
}

// A word joiner keeps `@name` from paging anyone.
const quiet = (text: string) => text.replaceAll('@', '@\u2060');
const literal = (text: string) => quiet(text).replace(/[\\`*_[\]<>&|~#]/g, '\\$&');

/** Only approved words and checked facts. Nothing that the coder said is published. */
export function pullRequestText(order: WorkOrder, item: OrderItem, commit: Commit, credits: Credits) {
  const tests = testSummary(commit.tests).map((part) => literal(typeof part === 'string' ? part : part.text));
  const body = [
    literal(item.task),
    ...(order.links ? [literal(order.links)] : []),
    '---',
    [
      `- Requested by ${literal(credits.requester)}${credits.url ? ` in [this thread](${credits.url})` : ''}`,
      `- Commit: ${commit.id}`,
      `- Tests: ${tests.join('')}`,
      ...credits.related.map((url) => `- Goes with ${url}`),
    ].join('\n'),
    'Opened by Beavers from an approved work order.',
  ];
  return { title: quiet(order.summary), body: body.join('\n\n') };
}
