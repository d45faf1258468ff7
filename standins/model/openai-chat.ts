import { z } from 'zod';
import { openaiErrorBody, openaiRequest, parseArguments, toolMode, unixTime } from './openai.ts';
import {
  deltasOf,
  type Frame,
  type Protocol,
  parseBody,
  scriptedId,
  type Turn,
  textContent,
  textOf,
} from './protocol.ts';
import type { Entry } from './transcript.ts';

const named = z.looseObject({ function: z.looseObject({ name: z.string() }) });
const toolCall = z.object({ id: z.string(), function: z.object({ name: z.string(), arguments: z.string() }) });
const message = z.discriminatedUnion('role', [
  z.object({ role: z.enum(['system', 'developer', 'user']), content: textContent }),
  z.object({ role: z.literal('assistant'), content: textContent.nullish(), tool_calls: z.array(toolCall).default([]) }),
  z.object({ role: z.literal('tool'), content: textContent, tool_call_id: z.string() }),
]);
const requestSchema = openaiRequest.extend({
  messages: z.array(message).min(1),
  tools: z.array(named).default([]),
  tool_choice: z.union([toolMode, named.transform((choice) => ({ tool: choice.function.name }))]).default('auto'),
  stream_options: z.object({ include_usage: z.boolean().optional() }).nullish(),
});

export const openaiChat: Protocol = {
  name: 'openai-chat',
  accept(body) {
    const { model, stream, messages, tools, tool_choice, stream_options, prompt_cache_key } = parseBody(
      requestSchema,
      body,
    );
    const head = { id: scriptedId('chatcmpl'), created: unixTime(), model };
    return {
      model,
      streamed: stream,
      tools: tools.map((tool) => tool.function.name),
      toolChoice: tool_choice,
      entries: messages.map(entryOf),
      useCache: (cache) => cache.automatically(`${model} ${prompt_cache_key}`, [...tools, ...messages]),
      whole: (turn) => ({ ...head, ...whole(turn) }),
      frames: (turn) => frames(head, turn, stream_options?.include_usage === true),
      framesBeforeText: 1,
    };
  },
  errorBody: openaiErrorBody,
  streamError: openaiErrorBody({ status: 500 }, 'The scripted stream broke.'),
};

function entryOf(each: z.infer<typeof message>): Entry {
  const text = textOf(each.content);
  if (each.role === 'tool') return { role: 'tool', text, callId: each.tool_call_id };
  if (each.role !== 'assistant') return { role: each.role === 'user' ? 'user' : 'system', text };
  const calls = each.tool_calls.map(({ id, function: call }) => ({
    id,
    name: call.name,
    input: parseArguments(call.arguments),
  }));
  return { role: 'assistant', text, calls };
}

function whole(turn: Turn) {
  const calls = turn.calls.map(({ id, name, json }) => ({ id, type: 'function', function: { name, arguments: json } }));
  const answer = { role: 'assistant', content: turn.text || null, ...(calls.length > 0 && { tool_calls: calls }) };
  return {
    object: 'chat.completion',
    choices: [{ index: 0, message: answer, finish_reason: finishReason(turn) }],
    usage: usageOf(turn),
  };
}

function frames(head: object, turn: Turn, includeUsage: boolean): Frame[] {
  const base = { ...head, object: 'chat.completion.chunk' };
  const chunk = (delta: object, finish_reason: string | null = null) => ({
    ...base,
    choices: [{ index: 0, delta, finish_reason }],
  });
  return [
    chunk({ role: 'assistant', content: '' }),
    ...deltasOf(turn.text).map((content) => chunk({ content })),
    ...turn.calls.flatMap(({ id, name, json }, index) => [
      chunk({ tool_calls: [{ index, id, type: 'function', function: { name, arguments: '' } }] }),
      ...deltasOf(json).map((part) => chunk({ tool_calls: [{ index, function: { arguments: part } }] })),
    ]),
    chunk({}, finishReason(turn)),
    ...(includeUsage ? [{ ...base, choices: [], usage: usageOf(turn) }] : []),
    '[DONE]',
  ];
}

function finishReason({ calls, cutShort }: Turn): string {
  if (cutShort) return 'length';
  return calls.length > 0 ? 'tool_calls' : 'stop';
}

function usageOf({ usage }: Turn) {
  return {
    prompt_tokens: usage.input,
    prompt_tokens_details: { cached_tokens: usage.cacheRead },
    completion_tokens: usage.output,
    total_tokens: usage.input + usage.output,
  };
}
