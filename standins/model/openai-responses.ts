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
import type { ScriptedCall } from './script.ts';
import type { Entry } from './transcript.ts';

const named = z.looseObject({ name: z.string() });
const tool = z.looseObject({ type: z.string(), name: z.string().optional(), tools: z.array(named).optional() });
// Nothing is stored here, so item references and reasoning without its content are refused, as under `store: false`.
const item = z.union([
  z.object({ type: z.literal('additional_tools'), tools: z.array(tool) }),
  z.object({ role: z.enum(['system', 'developer', 'user', 'assistant']), content: textContent }),
  z.object({ type: z.literal('function_call'), call_id: z.string(), name: z.string(), arguments: z.string() }),
  z.object({ type: z.literal('custom_tool_call'), call_id: z.string(), name: z.string(), input: z.string() }),
  z.object({
    type: z.enum(['function_call_output', 'custom_tool_call_output']),
    call_id: z.string(),
    output: textContent,
  }),
  z.object({ type: z.literal('reasoning'), encrypted_content: z.string() }),
]);
const requestSchema = openaiRequest.extend({
  instructions: z.string().nullish(),
  input: z.preprocess(
    (value) => (typeof value === 'string' ? [{ role: 'user', content: value }] : value),
    z.array(item).min(1),
  ),
  include: z.array(z.string()).default([]),
  tools: z.array(tool).default([]),
  tool_choice: z.union([toolMode, named.transform((choice) => ({ tool: choice.name }))]).default('auto'),
});

export const openaiResponses: Protocol = {
  name: 'openai-responses',
  accept(body) {
    const { model, stream, instructions, input, include, tools, tool_choice, prompt_cache_key } = parseBody(
      requestSchema,
      body,
    );
    const items = instructions ? [{ role: 'system' as const, content: instructions }, ...input] : input;
    const head = { id: scriptedId('resp'), object: 'response', created_at: unixTime(), model };
    const reasons = include.includes('reasoning.encrypted_content');
    return {
      model,
      streamed: stream,
      tools: [...tools, ...input.flatMap((each) => ('tools' in each ? each.tools : []))].flatMap(namesOf),
      toolChoice: tool_choice,
      entries: entriesOf(items),
      useCache: (cache) => cache.automatically(`${model} ${prompt_cache_key}`, [...tools, ...items]),
      whole: (turn) => finished(head, turn, outputOf(turn, reasons)),
      frames: (turn) => frames(head, turn, outputOf(turn, reasons)),
      framesBeforeText: reasons ? 5 : 3,
    };
  },
  errorBody: openaiErrorBody,
  streamError: {
    type: 'error',
    sequence_number: 0,
    error: { type: 'server_error', code: 'server_error', message: 'The scripted stream broke.', param: null },
  },
};

function namesOf({ type, name = type, tools }: z.infer<typeof tool>): string[] {
  return tools ? tools.map((member) => `${name}.${member.name}`) : [name];
}

function entriesOf(items: z.infer<typeof item>[]): Entry[] {
  const entries: Entry[] = [];
  for (const each of items) {
    if ('role' in each) {
      const text = textOf(each.content);
      const role = each.role === 'developer' ? 'system' : each.role;
      entries.push(role === 'assistant' ? { role, text, calls: [] } : { role, text });
    } else if ('output' in each) {
      entries.push({ role: 'tool', callId: each.call_id, text: textOf(each.output) });
    } else if ('call_id' in each) {
      const input = 'input' in each ? each.input : parseArguments(each.arguments);
      addCall(entries, { id: each.call_id, name: each.name, input });
    }
  }
  return entries;
}

/** Each call is an item of its own; a script sees them as part of one assistant message. */
function addCall(entries: Entry[], call: ScriptedCall & { id: string }): void {
  const last = entries.at(-1);
  if (last?.role === 'assistant') last.calls.push(call);
  else entries.push({ role: 'assistant', text: '', calls: [call] });
}

interface Output {
  item: { id: string; [field: string]: unknown };
  /** The fields that differ while the item is still being written. */
  unwritten: object;
  progress: object[];
}

function outputOf({ text, calls }: Turn, reasons: boolean): Output[] {
  const reasoning = { type: 'reasoning', id: scriptedId('rs'), summary: [], encrypted_content: scriptedId('sealed') };
  const part = { type: 'output_text', text, annotations: [] };
  const answer = {
    item: { type: 'message', id: scriptedId('msg'), role: 'assistant', status: 'completed', content: [part] },
    unwritten: { status: 'in_progress', content: [] },
    progress: [
      { type: 'response.content_part.added', part: { ...part, text: '' } },
      ...deltasOf(text).map((delta) => ({ type: 'response.output_text.delta', delta })),
      { type: 'response.output_text.done', text },
      { type: 'response.content_part.done', part },
    ].map((event) => ({ ...event, content_index: 0 })),
  };
  return [
    ...(reasons ? [{ item: reasoning, unwritten: {}, progress: [] }] : []),
    ...(text ? [answer] : []),
    ...calls.map(callOutput),
  ];
}

function callOutput({ id, name: fullName, json, freeform }: Turn['calls'][number]): Output {
  const [name, namespace] = fullName.split('.').reverse();
  const call = { id: scriptedId('fc'), call_id: id, namespace, name, status: 'completed' };
  if (freeform) return { item: { ...call, type: 'custom_tool_call', input: json }, unwritten: {}, progress: [] };
  return {
    item: { ...call, type: 'function_call', arguments: json },
    unwritten: { status: 'in_progress', arguments: '' },
    progress: [
      ...deltasOf(json).map((delta) => ({ type: 'response.function_call_arguments.delta', delta })),
      { type: 'response.function_call_arguments.done', arguments: json },
    ],
  };
}

function finished(head: object, { cutShort, usage }: Turn, output: Output[]) {
  return {
    ...head,
    status: cutShort ? 'incomplete' : 'completed',
    incomplete_details: cutShort ? { reason: 'max_output_tokens' } : null,
    output: output.map((each) => each.item),
    usage: {
      input_tokens: usage.input,
      input_tokens_details: { cached_tokens: usage.cacheRead },
      output_tokens: usage.output,
      output_tokens_details: { reasoning_tokens: 0 },
      total_tokens: usage.input + usage.output,
    },
  };
}

function frames(head: object, turn: Turn, output: Output[]): Frame[] {
  const response = finished(head, turn, output);
  return [
    { type: 'response.created', response: { ...head, status: 'in_progress', output: [] } },
    ...output.flatMap((each, output_index) => [
      { type: 'response.output_item.added', output_index, item: { ...each.item, ...each.unwritten } },
      ...each.progress.map((event) => ({ ...event, output_index, item_id: each.item.id })),
      { type: 'response.output_item.done', output_index, item: each.item },
    ]),
    { type: `response.${response.status}`, response },
  ].map((frame, sequence_number) => ({ ...frame, sequence_number }));
}
