import { z } from 'zod';
import type { ScriptedCall, ScriptedFailure } from './script.ts';

const ERROR_CODES: Record<number, string> = {
  401: 'invalid_api_key',
  404: 'model_not_found',
  429: 'rate_limit_exceeded',
  503: 'server_is_overloaded',
};

/** The fields that Chat Completions and Responses have in common. */
export const openaiRequest = z.object({
  model: z.string(),
  stream: z.boolean().default(false),
  prompt_cache_key: z.string().max(64).default(''),
});

export const toolMode = z.enum(['auto', 'none', 'required']);

export function openaiErrorBody({ status, errorType }: ScriptedFailure, message: string) {
  const type = status >= 500 ? 'server_error' : 'invalid_request_error';
  return { error: { message, type, param: null, code: errorType ?? ERROR_CODES[status] ?? null } };
}

/** Arguments travel as text, and OpenAI takes back whatever text its model wrote. */
export function parseArguments(json: string): ScriptedCall['input'] {
  try {
    return z.looseObject({}).parse(JSON.parse(json));
  } catch {
    return json;
  }
}

export const unixTime = () => Math.floor(Date.now() / 1000);
