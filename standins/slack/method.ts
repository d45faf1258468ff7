import { z } from 'zod';
import type { Limit } from './rate-limits.ts';
import { Refusal } from './refusal.ts';

export interface Method {
  /** The bot's, unless said. */
  token?: 'app';
  limit?: Limit;
  /** `need` refuses the call unless the app has that scope. */
  run(args: Record<string, unknown>, need: (scope: string) => void): object;
}

/** A form carries booleans as words or digits. */
export const flag = z.union([z.boolean(), z.stringbool()]).optional();

export function parseArguments<T>(schema: z.ZodType<T>, args: unknown): T {
  const parsed = schema.safeParse(args);
  if (parsed.success) return parsed.data;
  const messages = parsed.error.issues.map((issue) => `${issue.path.join('.')}: ${issue.message}`);
  throw new Refusal('invalid_arguments', { response_metadata: { messages } });
}
