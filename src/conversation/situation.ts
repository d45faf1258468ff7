import type { Target, WorkOrder } from '../../ports/change.ts';

/** A result that an earlier order is making, or has begun to publish. */
export interface UnderWay {
  target: Target;
  is: 'running' | 'partly published';
}

/** What is open in a request's thread. */
export interface Situation {
  /** The order that a new one would replace. */
  waiting?: WorkOrder;
  underWay: UnderWay[];
}

const ASKS_FOR_PLAN = [
  /^(please |just |(can|could|would) you )*plan(\s*[:,]|[.?!]*$| (this|that|it|an?|the|how|out|for|to|our|my|\w+ing)\b)/i,
  /(^|[.,;:!?\n-] *|\b(just|only|first|please|but|and) )plan (this|that|it)\b/i,
  /^(please |just |(can|could|would) you )*(make|draft|write|give|show|propose|outline)( me| us)? an? (\w+ )?plan( for| to| of| first|[.:,?!]|$)/i,
];

export const asksForPlan = (request: string): boolean => ASKS_FOR_PLAN.some((words) => words.test(request.trim()));

export const PLAN_ONLY = 'The requester asked for a plan, so nothing may be proposed. Reply with the plan.';
