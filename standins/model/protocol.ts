import { randomBytes } from 'node:crypto';
import { z } from 'zod';
import type { CacheUse, PromptCache } from './prompt-cache.ts';
import type { ModelRequest, ScriptedCall, ScriptedFailure } from './script.ts';
import type { Entry } from './transcript.ts';

/** What a script answered, ready for the wire. */
export interface Turn {
  text: string;
  calls: (ScriptedCall & { id: string; json: string })[];
  cutShort: boolean;
  usage: CacheUse & { output: number };
}

/** A server-sent event. One with a `type` is named after it. */
export type Frame = { type?: string; [field: string]: unknown } | '[DONE]';

/** One accepted request, and the ways to answer it. */
export interface Exchange extends Pick<ModelRequest, 'model' | 'tools' | 'toolChoice'> {
  entries: Entry[];
  streamed: boolean;
  useCache(cache: PromptCache): CacheUse;
  whole(turn: Turn): object;
  frames(turn: Turn): Frame[];
  /** How many frames open a stream before its first text delta. */
  framesBeforeText: number;
}

export interface Protocol {
  name: ModelRequest['protocol'];
  /** Throws on a request that the provider would refuse with a 400. */
  accept(body: unknown): Exchange;
  errorBody(failure: ScriptedFailure, message: string): object;
  /** The last frame of a stream that fails. */
  streamError: Frame;
}

export function parseBody<T>(schema: z.ZodType<T>, body: unknown): T {
  const parsed = schema.safeParse(body);
  if (!parsed.success) throw new Error(z.prettifyError(parsed.error));
  return parsed.data;
}

/** Message content: a string, or parts of which some hold text. */
export const textContent = z.union([z.string(), z.array(z.looseObject({ text: z.string().optional() }))]);

export function textOf(content: z.infer<typeof textContent> | null | undefined): string {
  return typeof content === 'string' ? content : (content ?? []).flatMap((part) => part.text ?? []).join('\n');
}

export function scriptedId(prefix: string): string {
  return `${prefix}_scripted_${randomBytes(8).toString('hex')}`;
}

/** Small deltas, so that words and secrets get split as they do in real streams. */
export function deltasOf(text: string): string[] {
  return text.match(/.{1,16}/gsu) ?? [];
}
