import { readAnthropicRequest } from './anthropic-request.ts';
import { deltasOf, type Frame, type Protocol, scriptedId, type Turn } from './protocol.ts';

const ERROR_TYPES: Record<number, string> = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  402: 'billing_error',
  403: 'permission_error',
  404: 'not_found_error',
  413: 'request_too_large',
  429: 'rate_limit_error',
  529: 'overloaded_error',
};

export const anthropic: Protocol = {
  name: 'anthropic',
  accept(body) {
    const request = readAnthropicRequest(body);
    return {
      ...request,
      whole: (turn) => whole(request.model, turn),
      frames: (turn) => frames(request.model, turn),
      framesBeforeText: 2,
    };
  },
  errorBody({ status, errorType }, message) {
    const usual = ERROR_TYPES[status] ?? 'api_error';
    // Anthropic has few error types. Anything finer, such as a spend cap, is a code beside the type.
    const isCode = errorType && !Object.values(ERROR_TYPES).includes(errorType);
    const kind = isCode ? { type: usual, details: { error_code: errorType } } : { type: errorType ?? usual };
    return { type: 'error', error: { ...kind, message } };
  },
  streamError: { type: 'error', error: { type: 'overloaded_error', message: 'The scripted stream broke.' } },
};

function whole(model: string, { text, calls, cutShort, usage }: Turn) {
  const finished = calls.length > 0 ? 'tool_use' : 'end_turn';
  return {
    id: scriptedId('msg'),
    type: 'message',
    role: 'assistant',
    model,
    content: [
      ...(text ? [{ type: 'text', text }] : []),
      ...calls.map(({ id, name, input }) => ({ type: 'tool_use', id, name, input })),
    ],
    stop_reason: cutShort ? 'max_tokens' : finished,
    stop_sequence: null,
    usage: {
      input_tokens: usage.input - usage.cacheRead - usage.cacheWrite,
      cache_read_input_tokens: usage.cacheRead,
      cache_creation_input_tokens: usage.cacheWrite,
      output_tokens: usage.output,
    },
  };
}

function frames(model: string, turn: Turn): Frame[] {
  const { stop_reason, usage, ...message } = whole(model, turn);
  const textBlock = {
    start: { type: 'text', text: '' },
    deltas: deltasOf(turn.text).map((text) => ({ type: 'text_delta', text })),
  };
  const callBlocks = turn.calls.map(({ id, name, json }) => ({
    start: { type: 'tool_use', id, name, input: {} },
    deltas: deltasOf(json).map((partial_json) => ({ type: 'input_json_delta', partial_json })),
  }));
  return [
    {
      type: 'message_start',
      message: { ...message, content: [], stop_reason: null, usage: { ...usage, output_tokens: 1 } },
    },
    ...[...(turn.text ? [textBlock] : []), ...callBlocks].flatMap(({ start, deltas }, index) => [
      { type: 'content_block_start', index, content_block: start },
      ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
      { type: 'content_block_stop', index },
    ]),
    { type: 'message_delta', delta: { stop_reason, stop_sequence: null }, usage },
    { type: 'message_stop' },
  ];
}
