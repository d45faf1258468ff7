import type { RecordedEvent, RunEvent } from '../../ports/run-event.ts';
import type { TraceSpan } from '../../ports/traces.ts';

/** A span that has no ids yet. */
export type Draft = Omit<TraceSpan, 'traceId' | 'id' | 'parentId'> & { children?: Draft[] };

type Event<Type extends RunEvent['type']> = Extract<RunEvent, { type: Type }>;

function chatSpan(event: Event<'turn' | 'turn-failure'>, at: number): Draft {
  const [provider, ...rest] = event.model.split('/');
  const model = rest.join('/');
  const span = { name: `chat ${model}`, client: true, from: at - event.ms, to: at };
  const call = { 'gen_ai.operation.name': 'chat', 'gen_ai.provider.name': provider, 'gen_ai.request.model': model };
  if (event.type === 'turn-failure')
    return { ...span, attributes: call, failure: { type: event.cause, message: event.message } };
  const attributes = {
    ...call,
    'gen_ai.usage.input_tokens': event.tokens.input,
    'gen_ai.usage.output_tokens': event.tokens.output,
    'gen_ai.usage.cache_read.input_tokens': event.tokens.cacheRead,
    'gen_ai.usage.cache_write.input_tokens': event.tokens.cacheWrite,
    // The conventions' earlier name for it, which dashboards may still ask for.
    'gen_ai.usage.cache_creation.input_tokens': event.tokens.cacheWrite,
    'beavers.cost.usd': event.cost ?? undefined,
  };
  return { ...span, attributes };
}

function toolSpan(start: Event<'tool-start'>, from: number, to: number, content: boolean): Draft {
  const attributes = {
    'gen_ai.operation.name': 'execute_tool',
    'gen_ai.tool.name': start.name,
    'gen_ai.tool.type': 'function',
    'gen_ai.tool.call.id': start.id,
    'gen_ai.tool.call.arguments': content ? start.input : undefined,
  };
  return { name: `execute_tool ${start.name}`, from, to, attributes, failure: { type: 'interrupted' } };
}

/** An agent's model turns and tool calls, in a stage that ended at `end`. Undefined if it made none. */
export function agentSpan(agent: string, events: RecordedEvent[], end: number, content: boolean): Draft | undefined {
  const children: Draft[] = [];
  const running: { id?: string; span: Draft }[] = [];
  for (const { at, event } of events) {
    if (event.type === 'turn' || event.type === 'turn-failure') children.push(chatSpan(event, at));
    if (event.type === 'tool-start') {
      const span = toolSpan(event, at, end, content);
      children.push(span);
      running.push({ id: event.id, span });
    }
    if (event.type !== 'tool-end') continue;
    // A tool's error often quotes its input.
    const failure = event.ok ? undefined : { type: 'tool_error', message: content ? event.error : undefined };
    const index = running.findIndex(({ id }) => id === event.id);
    if (index >= 0) Object.assign(running.splice(index, 1)[0]?.span ?? {}, { to: at, failure });
  }
  if (children.length === 0) return undefined;
  return {
    name: `invoke_agent ${agent}`,
    from: Math.min(...children.map(({ from }) => from)),
    to: Math.max(...children.map(({ to }) => to)),
    attributes: {
      'gen_ai.operation.name': 'invoke_agent',
      'gen_ai.agent.name': agent,
      'gen_ai.provider.name': children.find(({ client }) => client)?.attributes['gen_ai.provider.name'],
    },
    children,
  };
}
