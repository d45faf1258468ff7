import type { ModelMessage } from 'ai';
import type { Change } from '../../ports/run.ts';
import { prompt } from '../agent/prompts.ts';
import { AWAITING_APPROVAL } from '../delegation/order/delegate-tool.ts';

export interface Outcome {
  receipt: string;
  report: string;
  commits: string[];
}

/** The conversation that proposed a change, with its outcome as the result of the `delegate` call. */
export function resumedWith(outcome: Outcome, { messages, proposal }: Change): ModelMessage[] {
  const value = prompt('review', { ...outcome, report: JSON.stringify(outcome.report) });
  // An order that code wrote has no conversation behind it.
  if (messages.length === 0) return [{ role: 'user', content: `${proposal.order.summary}\n\n${value}` }];
  return messages.map((message) => {
    if (message.role !== 'tool') return message;
    const content = message.content.map((part) =>
      part.type === 'tool-result' && part.output.type === 'text' && part.output.value === AWAITING_APPROVAL
        ? { ...part, output: { type: 'text' as const, value } }
        : part,
    );
    return { ...message, content };
  });
}
