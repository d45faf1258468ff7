import { setTimeout } from 'node:timers/promises';
import { jsonSchema, type ModelMessage, streamText, type ToolSet } from 'ai';
import type { Model, TokenCount } from '../../ports/model.ts';
import type { Meter } from '../../ports/spend.ts';
import { estimate, LONGEST_REPLY, tokensIn } from '../spend/estimate.ts';
import { SpendRefusal } from '../spend/refusal.ts';
import { definitionOf, type Tool } from './tool.ts';

export interface TurnRequest {
  model: Model;
  /** Absent only outside a run, as when a setting is being checked. */
  meter?: Meter;
  instructions: string;
  messages: ModelMessage[];
  tools: readonly Tool[];
  mayCallTools: boolean;
  signal: AbortSignal;
  /** Hears the turn's text so far, as it grows. */
  onText(text: string): void;
}

export interface Turn {
  text: string;
  calls: { id: string; name: string; input: unknown }[];
  /** The model's own message, with any reasoning that its provider needs back. */
  messages: ModelMessage[];
  tokens: TokenCount;
  cutShort: boolean;
}

const ATTEMPTS = 4;
const LONGEST_WAIT_MS = 60_000;

/** One model call. A retry starts the turn afresh, so a stream that broke leaves nothing behind. */
export async function takeTurn(request: TurnRequest): Promise<Turn> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await metered(request);
    } catch (error) {
      if (error instanceof SpendRefusal) throw error;
      const { retryable, retryAfterMs = 250 * 2 ** attempt } = request.model.explain(error);
      if (request.signal.aborted || !retryable || attempt === ATTEMPTS || retryAfterMs > LONGEST_WAIT_MS) throw error;
      await setTimeout(retryAfterMs, undefined, { signal: request.signal });
    }
  }
}

/** A provider reports no usage for a call that fails or is ended, so that one is charged by its length. */
async function metered(request: TurnRequest): Promise<Turn> {
  const { model, meter, instructions, messages, tools, signal } = request;
  signal.throwIfAborted();
  const input = tokensIn([instructions, messages, tools.map(definitionOf)]);
  const settle = await meter?.admit(estimate(model, input), { longest: estimate(model, 0, LONGEST_REPLY), signal });
  let written = '';
  const onText = (text: string) => {
    written = text;
    request.onText(text);
  };
  const turn = await stream({ ...request, onText }).catch(async (error) => {
    await settle?.(estimate(model, input, written ? tokensIn(written) : 0));
    throw error;
  });
  await settle?.({ tokens: turn.tokens, cost: model.cost(turn.tokens) ?? null });
  return turn;
}

/** The providers look a past call's name up in a plain object, where `constructor` finds something that is no name. */
function withPlainNames(message: ModelMessage): ModelMessage {
  if (typeof message.content === 'string') return message;
  const content = message.content.map((part) =>
    'toolName' in part && part.toolName in Object.prototype ? { ...part, toolName: `${part.toolName}_` } : part,
  );
  return { ...message, content } as ModelMessage;
}

async function stream({
  model,
  instructions,
  messages,
  tools,
  mayCallTools,
  signal,
  onText,
}: TurnRequest): Promise<Turn> {
  const definitions = tools.map(definitionOf);
  const result = streamText({
    model: model.language,
    instructions,
    messages: messages.map(withPlainNames),
    tools: Object.fromEntries(
      definitions.map(({ name, description, input_schema }) => [
        name,
        { description, inputSchema: jsonSchema(input_schema) },
      ]),
    ) as ToolSet,
    toolChoice: mayCallTools ? 'auto' : 'none',
    abortSignal: signal,
    maxRetries: 0,
    // The default handler prints the error, request and all. It is thrown below instead.
    onError: () => {},
  });
  let written = '';
  for await (const part of result.stream) {
    if (part.type === 'error') throw part.error;
    if (part.type !== 'text-delta') continue;
    written += part.text;
    onText(written);
  }
  signal.throwIfAborted();

  const { text, toolCalls, response, usage, finishReason } = await result.finalStep;
  return {
    text,
    calls: toolCalls.map((call) => ({ id: call.toolCallId, name: call.toolName, input: call.input })),
    messages: response.messages.filter((message) => message.role === 'assistant'),
    tokens: {
      input: usage.inputTokens ?? 0,
      cacheRead: usage.inputTokenDetails.cacheReadTokens ?? 0,
      cacheWrite: usage.inputTokenDetails.cacheWriteTokens ?? 0,
      output: usage.outputTokens ?? 0,
    },
    cutShort: finishReason === 'length',
  };
}
