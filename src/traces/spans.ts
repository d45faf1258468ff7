import { hash } from 'node:crypto';
import type { Run } from '../../ports/run.ts';
import type { RecordedEvent } from '../../ports/run-event.ts';
import type { TraceSpan } from '../../ports/traces.ts';
import type { StateName } from '../runs/states.ts';
import { agentSpan, type Draft } from './agent-spans.ts';
import type { Stage } from './stages.ts';

/** `before` names the time before the agent's first call. A state that is not listed goes by its own name. */
const WORK: Partial<Record<StateName, { name: string; agent?: string; before?: string }>> = {
  accepted: { name: 'queue' },
  answering: { name: 'answer', agent: 'front', before: 'context' },
  due: { name: 'task', agent: 'front', before: 'context' },
  waiting: { name: 'approval' },
  approved: { name: 'queue' },
  coding: { name: 'coding', agent: 'coder', before: 'sandbox' },
  checking: { name: 'gates' },
  repairing: { name: 'repair', agent: 'coder' },
  reviewing: { name: 'review', agent: 'front', before: 'context' },
  answered: { name: 'reply' },
  curating: { name: 'curation', agent: 'curator', before: 'context' },
};

const spanId = (...parts: (string | number)[]) => hash('sha256', parts.join(' ')).slice(0, 16);

/** An offer or kept work has its request's id with a suffix, and belongs in that request's trace. */
const requestOf = ({ id }: Run) => /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/.exec(id)?.[0];

const traceIdOf = (run: Run) => requestOf(run)?.replaceAll('-', '') ?? hash('sha256', run.id).slice(0, 32);

function failureIn(events: readonly RecordedEvent[]): Draft['failure'] {
  const failed = events.map(({ event }) => event).findLast((event) => event.type === 'failure');
  return failed && { type: 'failure', message: failed.message };
}

function withIds(traceId: string, id: string, parentId: string, { children = [], ...span }: Draft): TraceSpan[] {
  const inside = (time: number) => Math.min(Math.max(time, span.from), span.to);
  const below = children.flatMap((child, index) =>
    withIds(traceId, spanId(id, index), id, { ...child, from: inside(child.from), to: inside(child.to) }),
  );
  return [{ ...span, traceId, id, parentId }, ...below];
}

/** Each step lasts until the next. */
function stepSpans({ events, end }: Stage): Draft[] {
  const steps = events.flatMap(({ at, event }) => (event.type === 'step' ? { name: event.text, from: at } : []));
  return steps.map((step, index) => ({ ...step, to: steps[index + 1]?.from ?? end.at, attributes: {} }));
}

function insideOf(stage: Stage, content: boolean): Draft[] {
  const { agent, before } = WORK[stage.state as StateName] ?? {};
  if (!agent) return stepSpans(stage);
  const work = agentSpan(agent, stage.events, stage.end.at, content);
  const lead = before && (work || before === 'sandbox');
  const preparation = lead ? [{ name: before, from: stage.from, to: work?.from ?? stage.end.at, attributes: {} }] : [];
  return work ? [...preparation, work] : preparation;
}

/** `index` counts the run's stages. */
export function stageSpans(run: Run, stage: Stage, index: number, content: boolean): TraceSpan[] {
  const { state, from, events, end } = stage;
  const receipt = events.map(({ event }) => event).find((event) => event.type === 'receipt');
  return withIds(traceIdOf(run), spanId(run.id, index, from), spanId(run.id), {
    name: WORK[state as StateName]?.name ?? state,
    from,
    to: end.at,
    attributes: {
      'beavers.state': state,
      'beavers.receipt.published': receipt?.published,
      'beavers.receipt.failing': receipt?.failing,
    },
    failure: failureIn(events),
    children: insideOf(stage, content),
  });
}

/** Its id follows from the run's, so any process can name it as a parent long before it is sent. */
export function rootSpan(run: Run, history: readonly RecordedEvent[], to: number, content: boolean): TraceSpan {
  const { origin, lane, text } = run.trigger;
  const request = requestOf(run) ?? run.id;
  const decision = history.map(({ event }) => event).find((event) => event.type === 'decision');
  return {
    traceId: traceIdOf(run),
    id: spanId(run.id),
    parentId: request === run.id ? undefined : spanId(request),
    name: request === run.id ? 'request' : 'follow-up',
    from: Math.min(run.createdAt, history[0]?.at ?? to),
    to,
    attributes: {
      'beavers.run.id': run.id,
      'beavers.origin': origin,
      'beavers.decision': decision?.verdict,
      'beavers.request': content ? text : undefined,
      'gen_ai.conversation.id': lane,
    },
    failure: failureIn(history),
  };
}
