import type { TokenCount } from '../../ports/model.ts';
import type { Listener } from '../coder-cli/cli.ts';
import { explainFailure, isLasting, type ModelFailure } from '../coder-cli/explain.ts';
import type { CoderSettings } from '../coder-cli/settings.ts';
import { addTokens, newTurn, noTokens } from '../coder-cli/turn.ts';
import { MCP_BASH } from './mcp-server.ts';

interface ApiUsage {
  input_tokens?: number | null;
  cache_read_input_tokens?: number | null;
  cache_creation_input_tokens?: number | null;
  output_tokens?: number | null;
}

type StreamEvent =
  | { type: 'message_start'; message: { usage: ApiUsage } }
  | { type: 'message_delta'; usage: ApiUsage; delta: { stop_reason: string | null } };

type Block = { type: 'text'; text: string } | { type: 'tool_use'; name: string; input: unknown };

interface Result {
  type: 'result';
  is_error: boolean;
  result?: string;
  errors?: string[];
  api_error_status?: number | null;
  terminal_reason?: string;
  /** By model, since the process started. */
  modelUsage: Record<string, Record<`${'input' | 'output' | 'cacheReadInput' | 'cacheCreationInput'}Tokens`, number>>;
}

/** The messages that matter here, as the pinned version writes them. */
type Output =
  | { type: 'system'; subtype: 'init'; tools: string[] }
  | { type: 'system'; subtype: 'api_retry'; error_status: number | null; error: string }
  | { type: 'stream_event'; event: StreamEvent }
  | { type: 'assistant'; error?: string; message: { content: Block[] } }
  | Result;

/** By the reason that a model's message, or Claude Code's work, ended for. */
const KINDS: Record<string, ModelFailure['kind']> = {
  max_tokens: 'cut short',
  model_context_window_exceeded: 'too long',
  prompt_too_long: 'too long',
  blocking_limit: 'too long',
  refusal: 'declined',
};

export function outputReader(model: CoderSettings['model'], listener: Listener): (message: unknown) => void {
  const counted = noTokens();
  let turn = newTurn();
  let opening: ApiUsage = {};
  /** Of this answer's last message. Null if its stream broke off. */
  let stopReason: string | null | undefined;

  const explain = (failure: ModelFailure) => explainFailure(model, 'ANTHROPIC', failure);

  function count(tokens: TokenCount): TokenCount {
    addTokens(counted, tokens);
    return tokens;
  }

  function readEvent(event: StreamEvent): void {
    if (event.type === 'message_start') {
      turn = newTurn();
      opening = event.message.usage;
    } else if (event.type === 'message_delta') {
      stopReason = event.delta.stop_reason;
      listener.turn(turn, count(tokensOf(opening, event.usage)));
    }
  }

  function readBlock(block: Block): void {
    if (block.type === 'text') turn.text += block.text;
    if (block.type !== 'tool_use') return;
    turn.calledTools = true;
    if (block.name === MCP_BASH) turn.bashInputs.push(block.input);
  }

  function readResult(output: Result): void {
    const { is_error, result, errors, api_error_status: status, terminal_reason: ending = '' } = output;
    const rest = uncounted(output.modelUsage, counted);
    if (rest.input > 0) listener.spent(count(rest));
    const kind = KINDS[ending] ?? (status ? undefined : KINDS[stopReason ?? '']);
    const failure = { status, kind, message: result ?? errors?.join(' ') ?? '' };
    if (!is_error && !kind) listener.answered();
    // Claude Code retries a call that fails, but not a stream that fails once it has begun.
    else if (stopReason === null && !isLasting(failure)) listener.brokeOff(explain(failure));
    else listener.failed(explain(failure));
    stopReason = undefined;
  }

  function readRetry(failure: ModelFailure): void {
    if (isLasting(failure)) listener.failed(explain(failure));
  }

  function checkTools(tools: string[]): void {
    if (tools.join() === MCP_BASH) return;
    listener.failed(
      `Claude Code started with the tools [${tools.join(', ')}], not with Beavers' bash alone. Check this machine's managed settings for Claude Code, or choose another coder.`,
    );
  }

  return (message) => {
    const output = message as Output;
    if (output.type === 'stream_event') readEvent(output.event);
    // One with an error holds Claude Code's own words, and not the model's.
    else if (output.type === 'assistant' && !output.error) output.message.content.forEach(readBlock);
    else if (output.type === 'result') readResult(output);
    else if (output.type !== 'system') return;
    else if (output.subtype === 'init') checkTools(output.tools);
    else if (output.subtype === 'api_retry') readRetry({ status: output.error_status, message: output.error });
  };
}

/** A stream's last count may leave out what its first one gave. */
function tokensOf(first: ApiUsage, last: ApiUsage): TokenCount {
  const read = (field: keyof ApiUsage) => last[field] ?? first[field] ?? 0;
  const cacheRead = read('cache_read_input_tokens');
  const cacheWrite = read('cache_creation_input_tokens');
  return { input: read('input_tokens') + cacheRead + cacheWrite, cacheRead, cacheWrite, output: read('output_tokens') };
}

function uncounted(modelUsage: Result['modelUsage'], counted: TokenCount): TokenCount {
  const models = Object.values(modelUsage);
  const total = (field: keyof (typeof models)[number]) => models.reduce((sum, usage) => sum + usage[field], 0);
  const cacheRead = total('cacheReadInputTokens');
  const cacheWrite = total('cacheCreationInputTokens');
  return {
    input: total('inputTokens') + cacheRead + cacheWrite - counted.input,
    cacheRead: cacheRead - counted.cacheRead,
    cacheWrite: cacheWrite - counted.cacheWrite,
    output: total('outputTokens') - counted.output,
  };
}
