import { readFileSync } from 'node:fs';
import { z } from 'zod';
import { messageOf } from '../text.ts';

const count = z.number().min(0);

const trial = z.object({
  /** `unscored` when a model call failed for good, which says nothing of the model's answers. */
  outcome: z.enum(['passed', 'failed', 'unscored']),
  problem: z.string().optional(),
  failed: z.array(z.object({ check: z.string(), why: z.string() })),
  answer: z.string(),
  calls: z.array(z.string()),
  order: z.string().optional(),
  /** Lines gained and lost, after + and -. */
  memory: z.array(z.string()),
  usage: z.object({
    ...{ input: count, cacheRead: count, cacheWrite: count, output: count, toolCalls: count },
    cost: count.nullable(),
  }),
  turns: count,
  ms: count,
});

const record = z.object({
  format: z.literal(1),
  measures: z.enum(['quality', 'harness only']),
  version: z.string(),
  startedAt: z.string(),
  models: z.object({ front: z.string(), curator: z.string() }),
  /** A digest of each prompt that was overridden. */
  prompts: z.record(z.string(), z.string()),
  repeats: count,
  /** Why not every trial ran. */
  stopped: z.string().optional(),
  cases: z.array(z.object({ name: z.string(), digest: z.string(), trials: z.array(trial) })),
});

export type Trial = z.infer<typeof trial>;
export type EvalRecord = z.infer<typeof record>;
export type CaseRecord = EvalRecord['cases'][number];

export function readRecord(file: string): EvalRecord {
  const refusal = (cause: string) => new Error(`${file} ${cause}. Give a file that beavers eval saved.`);
  let given: unknown;
  try {
    given = JSON.parse(new TextDecoder().decode(readFileSync(file)));
  } catch (error) {
    throw refusal(error instanceof SyntaxError ? 'is not JSON' : `cannot be read (${messageOf(error)})`);
  }
  const parsed = record.safeParse(given);
  if (parsed.success) return parsed.data;
  throw refusal(`is not a saved run: ${parsed.error.issues[0]?.path.join('.') || 'its content'} is missing or wrong`);
}
