import type { Receipt, WorkOrder } from '../../ports/change.ts';

/** What is open in a request's thread. */
export interface Situation {
  /** The order that a new one would replace. */
  waiting?: WorkOrder;
  /** Receipts whose work is kept. */
  unfinished: Receipt[];
}

const ASKS_FOR_PLAN = [
  /^(please |just |(can|could|would) you )*plan\b(?! (limits?|tiers?|prices?|pricing|names?|ids?|selection|page|upgrades?)\b)/i,
  /(^|[.,;:!?\n-] *|\b(just|only|first|please|but|and) )plan (this|that|it)\b/i,
  /^(please |just |(can|could|would) you )*(make|draft|write|give|show|propose|outline)( me| us)? an? (\w+ )?plan( for| to| of| first|[.:,?!]|$)/i,
];

export const asksForPlan = (request: string): boolean => ASKS_FOR_PLAN.some((words) => words.test(request.trim()));

export const PLAN_ONLY = 'The requester asked for a plan, so nothing may be proposed. Reply with the plan.';
