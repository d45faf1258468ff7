import { MCPClientError } from '@ai-sdk/mcp';
import { z } from 'zod';
import type { CallOutcome, ServerAddress } from '../../ports/outside-tools.ts';

const INVALID_PARAMS = -32_602;
const CAPABILITY_MISSING = -32_021;
/** The client library's own, for a stream that ends with no answer. A program may mean anything by it. */
const STREAM_ENDED = -32_000;

/** What an error means, on a connection that has not been closed. */
export function kindOfFailure(error: unknown, { kind }: ServerAddress): CallOutcome['is'] {
  if (!MCPClientError.isInstance(error)) return 'lost';
  const { code, statusCode, cause } = error;
  if (code === INVALID_PARAMS) return 'refused';
  // One tool may need a scope that the token lacks, and to connect again would only add to a rate limit.
  if (code === CAPABILITY_MISSING || statusCode === 403 || statusCode === 429) return 'failed';
  if (statusCode !== undefined || (code === STREAM_ENDED && kind === 'http')) return 'lost';
  if (code !== undefined) return 'refused';
  // A result that is malformed, or that asks a person for input.
  return cause === undefined || cause instanceof z.core.$ZodError ? 'failed' : 'lost';
}

export function explain(error: unknown): string {
  const status = MCPClientError.isInstance(error) ? error.statusCode : undefined;
  if (status === 401 || status === 403)
    return `It answered HTTP ${status}. Check token_env, and the token that it names.`;
  if (status === 429) return 'It answered HTTP 429: the token is at its rate limit.';
  if (!(error instanceof Error)) return String(error);
  return error.cause instanceof Error ? `${error.message}: ${explain(error.cause)}` : error.message;
}
