import {
  APICallError,
  InvalidResponseDataError,
  JSONParseError,
  NoOutputGeneratedError,
  RetryError,
  StreamProviderError,
} from 'ai';
import type { Model } from '../../ports/model.ts';
import { type ProviderError, readErrorBody } from './error-body.ts';
import type { Target } from './settings.ts';

type Explanation = ReturnType<Model['explain']>;

const OUT_OF_CREDIT = [
  'insufficient_quota',
  'enforced_spend_limit_reached',
  'billing_error',
  'billing_hard_limit_reached',
];
/** Anthropic answers an empty account with a 400 that has no code of its own. */
const NO_BALANCE = /credit balance is too low/i;
const TOO_LONG = ['context_length_exceeded', 'request_too_large'];
const UNFINISHED = [InvalidResponseDataError, JSONParseError, NoOutputGeneratedError];
const MAX_QUOTE = 200;

export function keyRefused({ name, apiKey, keySetting }: Target): string {
  if (!apiKey) return `${name} needs an API key. Set ${keySetting}.`;
  return `The provider of ${name} refused the API key. Set ${keySetting} to a valid one.`;
}

export function notReached({ name, urlSetting }: Target): string {
  return `The server for ${name} could not be reached. If that lasts, check the network and ${urlSetting}.`;
}

export function providerFailing({ name, setting }: Target, status: number): string {
  return `The provider of ${name} is overloaded or failing (HTTP ${status}). Try again later, or set ${setting} to another model.`;
}

export function explainFailure(target: Target, error: unknown): Explanation {
  if (RetryError.isInstance(error)) return explainFailure(target, error.lastError);
  if (APICallError.isInstance(error)) return explainCall(target, error);
  if (StreamProviderError.isInstance(error)) return explainStream(target, error);
  if (UNFINISHED.some((kind) => kind.isInstance(error))) return brokeOff(target);
  const reason = quote(target, error instanceof Error ? error.message : String(error));
  return { message: `The call to ${target.name} (${target.setting}) failed: ${reason}.`, retryable: false };
}

function explainCall(target: Target, error: APICallError): Explanation {
  if (error.statusCode === undefined) return { message: notReached(target), retryable: true };
  if (error.statusCode < 300) return brokeOff(target);
  const explanation = explainStatus(target, error.statusCode, readErrorBody(error.responseBody ?? error.data));
  const retryAfterMs = explanation.retryable ? readRetryAfter(error.responseHeaders) : undefined;
  return retryAfterMs === undefined ? explanation : { ...explanation, retryAfterMs };
}

/** An error sent after HTTP 200 can still be a lasting one, such as an empty account. */
function explainStream(target: Target, error: StreamProviderError): Explanation {
  const codes = [...readErrorBody(error).codes, ...readErrorBody(error.data).codes];
  const explanation = explainStatus(target, error.statusCode ?? 500, { codes, message: error.message });
  return explanation.retryable ? brokeOff(target) : explanation;
}

function explainStatus(target: Target, status: number, { codes, message }: ProviderError): Explanation {
  const { name, setting, keySetting, urlSetting } = target;
  const lasting = (text: string) => ({ message: text, retryable: false });
  const hasCode = (wanted: string[]) => codes.some((code) => wanted.includes(code));

  if (status === 402 || hasCode(OUT_OF_CREDIT) || NO_BALANCE.test(message ?? '')) {
    return lasting(
      `The account behind ${keySetting} is out of credit or at its spending limit. Add credit or raise the limit.`,
    );
  }
  if (status === 413 || hasCode(TOO_LONG)) {
    return lasting(
      `The conversation is too long for ${name}. Start a new one, or set ${setting} to a model with a larger context.`,
    );
  }
  if (status === 401) return lasting(keyRefused(target));
  if (status === 403)
    return lasting(`The key in ${keySetting} may not use ${name}. Give it access, or change ${setting}.`);
  if (status === 404) return lasting(`The server does not know ${name}. Check ${setting} and ${urlSetting}.`);
  if (status === 429) {
    const text = `${name} is rate-limited. Try again shortly, or raise the limit of the account behind ${keySetting}.`;
    return { message: text, retryable: true };
  }
  if (status >= 500 || status === 408 || status === 409)
    return { message: providerFailing(target, status), retryable: true };
  // Anthropic gives a long prompt no code of its own, so only its words can tell a person which 400 this is.
  const reason = message ? quote(target, message) : `HTTP ${status}`;
  return lasting(
    `${name} refused the request: ${reason}. Start a new conversation, or set ${setting} to another model.`,
  );
}

function brokeOff({ name, setting }: Target): Explanation {
  return {
    message: `The answer from ${name} broke off. Try again, or set ${setting} to another model.`,
    retryable: true,
  };
}

/** Servers have been known to echo the key. */
function quote({ apiKey }: Target, text: string): string {
  const safe = (apiKey ? text.replaceAll(apiKey, '[key]') : text).replace(/\s+/g, ' ').trim();
  return `"${safe.length > MAX_QUOTE ? `${safe.slice(0, MAX_QUOTE)}…` : safe.replace(/\.$/, '')}"`;
}

function readRetryAfter(headers: Record<string, string> = {}): number | undefined {
  const { 'retry-after-ms': milliseconds, 'retry-after': secondsOrDate } = headers;
  const waits = [Number(milliseconds), Number(secondsOrDate) * 1000, Date.parse(secondsOrDate ?? '') - Date.now()];
  const wait = waits.find(Number.isFinite);
  return wait === undefined ? undefined : Math.max(0, wait);
}
