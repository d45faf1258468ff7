import { z } from 'zod';

const optionalText = z.string().optional().catch(undefined);
const details = z.object({
  message: optionalText,
  type: optionalText,
  code: optionalText,
  details: z.object({ error_code: optionalText }).optional().catch(undefined),
});
const errorBody = z.union([
  z.object({ error: details }).transform((body) => body.error),
  z.object({ error: z.string() }).transform((body) => details.parse({ message: body.error })),
  details,
]);

export interface ProviderError {
  /** Every type and code that it carries: providers disagree on which field says what. */
  codes: string[];
  message?: string;
}

/** Reads an error body in Anthropic's or OpenAI's shape, parsed or not. Anything else says nothing. */
export function readErrorBody(body: unknown): ProviderError {
  const error = errorBody.safeParse(typeof body === 'string' ? parseJson(body) : body).data;
  const codes = [error?.type, error?.code, error?.details?.error_code].filter((code) => code !== undefined);
  return { codes, message: error?.message };
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
