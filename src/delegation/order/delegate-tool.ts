import type { Proposal } from '../../../ports/change.ts';
import type { Block } from '../../../ports/message.ts';
import { defineTool, type Tool } from '../../agent/tool.ts';
import { line } from '../../conversation/message.ts';
import { messageOf } from '../../text.ts';
import { type ProposeParts, propose } from './propose.ts';
import { DELEGATE, needsCoder } from './work-order.ts';

export const AWAITING_APPROVAL = 'The order is waiting for approval.';
export const ALREADY_DELEGATED =
  'This request has had its one delegation. Verify that result with diff and read_file instead.';

interface DelegateParts extends ProposeParts {
  /** Rejects, with the cause and the fix, when no coder could run on this machine. */
  checkCoder(): Promise<void>;
}

export interface Delegation {
  tool: Tool;
  /** While this is set, the tool refuses with it. */
  closed?: string;
  proposal?: Proposal;
  problem?: string;
  /** What the requester must hear, whatever the model makes of it. */
  notes: Block[];
}

/** The tool only proposes. Nothing runs until a person approves the proposal. */
export function delegateTool(parts: DelegateParts): Delegation {
  let taken = false;
  const delegation: Delegation = {
    notes: [],
    tool: defineTool({
      ...DELEGATE,
      async run(order) {
        if (delegation.closed || taken) throw new Error(delegation.closed ?? ALREADY_DELEGATED);
        taken = true;
        try {
          const proposal = await propose(order, parts);
          if (proposal.targets.some(needsCoder)) await parts.checkCoder().catch(refuse);
          delegation.proposal = proposal;
          return AWAITING_APPROVAL;
        } finally {
          taken = delegation.proposal !== undefined;
        }
      },
    }),
  };

  function refuse(error: unknown): never {
    delegation.problem = `The change was refused, because ${messageOf(error)}`;
    delegation.notes = [line(delegation.problem)];
    throw new Error(`${delegation.problem} The requester will be shown this. Do not try again.`);
  }
  return delegation;
}
