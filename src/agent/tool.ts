import type { z } from 'zod';

export interface Tool<Input = unknown> {
  name: string;
  description: string;
  input: z.ZodType<Input>;
  /** Returns the text that the model reads. A thrown error's message goes to the model too, so it should name the fix. */
  run(input: Input, signal: AbortSignal): Promise<string>;
}

/** Infers `run`'s input from the schema. */
export const defineTool = <Input>(tool: Tool<Input>): Tool<Input> => tool;
