import { addAbortListener } from 'node:events';
import { z } from 'zod';
import { messageOf } from '../text.ts';

export interface Tool<Input = unknown> {
  name: string;
  description: string;
  input: z.ZodType<Input>;
  /** For a tool that is defined elsewhere: the model is told this in place of `input`, and blank fields are kept. */
  schema?: Record<string, unknown>;
  /** Returns the text that the model reads. A thrown error's message goes to the model too, so it should name the fix. */
  run(input: Input, signal: AbortSignal): Promise<string>;
}

/** Infers `run`'s input from the schema. */
export const defineTool = <Input>(tool: Tool<Input>): Tool<Input> => tool;

export interface ToolDefinition {
  name: string;
  description: string;
  input_schema: Record<string, unknown>;
}

const schemas = new WeakMap<z.ZodType, ToolDefinition['input_schema']>();

/** What a model is told. Every request carries it, so it leaves out what says nothing. */
export function definitionOf({ name, description, input, schema: given }: Omit<Tool, 'run'>): ToolDefinition {
  let schema = given ?? schemas.get(input);
  if (!schema) {
    const { $schema: _, ...compact } = z.toJSONSchema(input, {
      io: 'input',
      override({ jsonSchema }) {
        // llama.cpp cannot build a grammar for a longer limit. The input is still held to it.
        if ((jsonSchema.maxLength ?? 0) > 1000) delete jsonSchema.maxLength;
        if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
        if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
      },
    });
    schema = compact;
    schemas.set(input, schema);
  }
  return { name, description, input_schema: schema };
}

/** Validates and runs one call. Whatever goes wrong comes back as text that says how to do better. */
export async function callTool(
  tools: readonly Tool[],
  call: { name: string; input: unknown },
  signal: AbortSignal,
): Promise<{ ok: boolean; text: string }> {
  const tool = tools.find(({ name }) => name === call.name);
  if (!tool) {
    return {
      ok: false,
      text: `There is no tool named ${call.name}. Use one of: ${tools.map(({ name }) => name).join(', ')}.`,
    };
  }
  if (typeof call.input !== 'object' || call.input === null) {
    return { ok: false, text: `The input for ${tool.name} is not a JSON object. Call it again with valid JSON.` };
  }
  const input = tool.input.safeParse(tool.schema ? call.input : withoutBlanks(call.input));
  if (!input.success) {
    return {
      ok: false,
      text: `Wrong input for ${tool.name}. Correct it and call again.\n${z.prettifyError(input.error)}`,
    };
  }
  try {
    return { ok: true, text: await untilAborted(tool.run(input.data, signal), signal) };
  } catch (error) {
    return { ok: false, text: signal.aborted ? 'Time ran out before this call finished.' : messageOf(error) };
  }
}

/** Models often write null or "" for an optional field that they mean to leave out. */
function withoutBlanks(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutBlanks);
  if (typeof value !== 'object' || value === null) return value;
  const filled = Object.entries(value).filter(([, field]) => field !== null && field !== '');
  return Object.fromEntries(filled.map(([name, field]) => [name, withoutBlanks(field)]));
}

async function untilAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  const aborted = Promise.withResolvers<never>();
  const listener = addAbortListener(signal, () => aborted.reject(signal.reason));
  return Promise.race([work, aborted.promise]).finally(() => listener[Symbol.dispose]());
}
