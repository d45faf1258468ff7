import { z } from 'zod';
import { type Exchange, parseBody, textContent, textOf } from './protocol.ts';
import type { Entry } from './transcript.ts';

const MAX_BREAKPOINTS = 4;

const cacheable = z.looseObject({ cache_control: z.looseObject({ type: z.literal('ephemeral') }).nullish() });
const block = z.discriminatedUnion('type', [
  cacheable.extend({ type: z.literal('text'), text: z.string().regex(/\S/, 'a text block must not be empty') }),
  cacheable.extend({ type: z.literal('tool_use'), id: z.string(), name: z.string(), input: z.looseObject({}) }),
  cacheable.extend({
    type: z.literal('tool_result'),
    tool_use_id: z.string(),
    content: textContent.optional(),
    is_error: z.boolean().optional(),
  }),
  cacheable.extend({ type: z.enum(['image', 'document', 'thinking', 'redacted_thinking']) }),
]);
const content = z.preprocess(
  (value) => (typeof value === 'string' ? [{ type: 'text', text: value }] : value),
  z.array(block).min(1),
);
const message = z.object({ role: z.enum(['user', 'assistant', 'system']), content });
const requestSchema = cacheable.extend({
  model: z.string(),
  max_tokens: z.number().int().positive(),
  stream: z.boolean().default(false),
  system: content.optional(),
  messages: z.array(message).min(1),
  tools: z.array(cacheable.extend({ name: z.string().regex(/^[\w-]{1,128}$/) })).default([]),
  tool_choice: z
    .union([
      z.object({ type: z.enum(['auto', 'none', 'any']) }),
      z.object({ type: z.literal('tool'), name: z.string() }),
    ])
    .default({ type: 'auto' }),
});

export function readAnthropicRequest(body: unknown): Omit<Exchange, 'whole' | 'frames' | 'framesBeforeText'> {
  const {
    model,
    stream,
    system = [],
    messages,
    tools,
    tool_choice: choice,
    cache_control,
  } = parseBody(requestSchema, body);
  // The tool choice sits between system and messages: changing it voids only what follows.
  const blocks: z.infer<typeof cacheable>[] = [
    ...tools,
    ...system,
    choice,
    ...messages.flatMap(({ role, content: parts }) => parts.map((part) => ({ role, ...part }))),
  ];
  const breakpoints = blocks.flatMap((each, at) => (each.cache_control ? [at] : []));
  if (cache_control) breakpoints.push(blocks.length - 1);
  if (breakpoints.length > MAX_BREAKPOINTS) {
    throw new Error(`At most ${MAX_BREAKPOINTS} blocks may have cache_control, not ${breakpoints.length}.`);
  }
  const unmarked = blocks.map((each) => ({ ...each, cache_control: undefined }));
  return {
    model,
    streamed: stream,
    tools: tools.map((tool) => tool.name),
    toolChoice: choice.type === 'tool' ? { tool: choice.name } : choice.type === 'any' ? 'required' : choice.type,
    entries: [{ role: 'system' as const, content: system }, ...messages].flatMap(entriesOf),
    useCache: (cache) => cache.atBreakpoints(model, unmarked, breakpoints),
  };
}

function entriesOf({ role, content: parts }: z.infer<typeof message>): Entry[] {
  const text = textOf(parts.filter((part) => part.type === 'text'));
  if (role === 'assistant') return [{ role, text, calls: parts.filter((part) => part.type === 'tool_use') }];
  const results = parts.filter((part) => part.type === 'tool_result');
  if (parts.slice(0, results.length).some((part) => part.type !== 'tool_result')) {
    throw new Error('Tool results must come first in their message.');
  }
  const entries = results.map(
    (part): Entry => ({ role: 'tool', callId: part.tool_use_id, text: textOf(part.content), isError: part.is_error }),
  );
  return parts.length > results.length ? [...entries, { role, text }] : entries;
}
