import { BASH } from '../coder-cli/bash-tool.ts';
import type { Listener } from '../coder-cli/cli.ts';
import { isLasting, type ModelFailure } from '../coder-cli/explain.ts';
import { newTurn } from '../coder-cli/turn.ts';
import { parseJson } from './json.ts';

interface TurnError {
  message: string;
  codexErrorInfo: string | Record<string, { httpStatusCode?: number | null }> | null;
  additionalDetails: string | null;
}

interface Item {
  type: string;
  role?: string;
  content?: { text?: string }[];
  call_id?: string;
  name?: string;
  arguments?: string;
}

type Usage = Record<`${'input' | 'cachedInput' | 'cacheWriteInput' | 'output'}Tokens`, number>;

/** The notifications that matter here, as the pinned version writes them. Codex's "turn" is a whole answer. */
type Notification =
  | { method: 'rawResponseItem/completed'; params: { item: Item } }
  | { method: 'rawResponse/completed'; params: { usage: Usage | null } }
  | { method: 'error'; params: { error: TurnError } }
  | { method: 'turn/completed'; params: { turn: { status: string; error: TurnError | null } } };

/** By Codex's name for an error, or by the reason that a response was left incomplete for. */
const MEANINGS: Record<string, Omit<ModelFailure, 'message'>> = {
  unauthorized: { status: 401 },
  modelNotFound: { status: 404 },
  usageLimitExceeded: { status: 402 },
  apiKeySpendLimitExceeded: { status: 402 },
  projectSpendLimitExceeded: { status: 402 },
  organizationSpendLimitExceeded: { status: 402 },
  rateLimitExceeded: { status: 429 },
  contextWindowExceeded: { kind: 'too long' },
  cyberPolicy: { kind: 'declined' },
  bioPolicy: { kind: 'declined' },
  misalignmentPolicyViolation: { kind: 'declined' },
  content_filter: { kind: 'declined' },
  max_output_tokens: { kind: 'cut short' },
};

export function notificationReader(
  listener: Listener,
  explain: (failure: ModelFailure) => string,
  onBashCall: (callId: string, input: unknown) => void,
) {
  let turn = newTurn();

  function readItem({ type, role, content = [], call_id = '', name, arguments: json }: Item): void {
    if (role === 'assistant') turn.text = content.map(({ text }) => text ?? '').join('');
    if (type.endsWith('_call')) turn.calledTools = true;
    if (type !== 'function_call' || name !== BASH) return;
    const input = parseJson(json);
    turn.bashInputs.push(input);
    onBashCall(call_id, input);
  }

  function finishTurn(usage: Usage | null): void {
    const tokens = {
      input: usage?.inputTokens ?? 0,
      cacheRead: usage?.cachedInputTokens ?? 0,
      cacheWrite: usage?.cacheWriteInputTokens ?? 0,
      output: usage?.outputTokens ?? 0,
    };
    listener.turn(turn, tokens);
    turn = newTurn();
  }

  /** Codex is left to retry whatever might pass. */
  function readError(error: TurnError): void {
    const failure = failureOf(error);
    if (isLasting(failure)) listener.failed(explain(failure));
  }

  return (message: { method: string; params: unknown }): void => {
    const { method, params } = message as Notification;
    if (method === 'rawResponseItem/completed') readItem(params.item);
    else if (method === 'rawResponse/completed') finishTurn(params.usage);
    else if (method === 'error') readError(params.error);
    else if (method !== 'turn/completed') return;
    else if (params.turn.status === 'completed') listener.answered();
    else listener.failed(explain(params.turn.error ? failureOf(params.turn.error) : { message: params.turn.status }));
  };
}

function failureOf({ message: summary, codexErrorInfo: info, additionalDetails }: TurnError): ModelFailure {
  const message = additionalDetails ?? summary;
  const incomplete = /Incomplete response returned, reason: (\w+)/.exec(message)?.[1];
  const name = incomplete ?? info ?? '';
  return {
    message,
    ...(typeof name === 'string' ? MEANINGS[name] : { status: Object.values(name)[0]?.httpStatusCode }),
  };
}
