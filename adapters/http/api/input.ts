import type { HonoRequest } from 'hono';
import { z } from 'zod';
import type { Question, Refusal } from '../../../ports/api.ts';

export const invalid = (message: string) => Object.assign(new Error(message), { refusal: 'invalid' satisfies Refusal });

const QUESTION = z.strictObject({
  text: z.string(),
  conversation: z.string().nullish(),
  idempotency_key: z.string().nullish(),
});

async function textOf(request: HonoRequest): Promise<string> {
  const bytes = await request.arrayBuffer();
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw invalid('The body is not UTF-8. Save it as UTF-8, and send it again.');
  }
}

export async function jsonOf(request: HonoRequest): Promise<unknown> {
  const text = await textOf(request);
  try {
    return JSON.parse(text);
  } catch {
    throw invalid('The body is not valid JSON. Correct it, and send it again.');
  }
}

/** Any type but JSON is Markdown, since curl calls whatever it sends a form. */
export async function questionOf(request: HonoRequest): Promise<Question> {
  const type = request.header('content-type') ?? '';
  const conversation = request.query('conversation');
  const idempotencyKey = request.header('idempotency-key');
  if (/^multipart\//i.test(type)) throw invalid('Send the Markdown as the body itself, and not as a form.');
  if (!/^application\/json\b/i.test(type)) return { text: await textOf(request), conversation, idempotencyKey };

  const { data, error } = QUESTION.safeParse(await jsonOf(request));
  if (error) {
    const problem = z.prettifyError(error).slice(0, 500);
    throw invalid(`Send {"text"}, and optionally "conversation" and "idempotency_key".\n${problem}`);
  }
  return {
    text: data.text,
    conversation: data.conversation ?? conversation,
    idempotencyKey: data.idempotency_key ?? idempotencyKey,
  };
}

export function lastEventOf(request: HonoRequest): number {
  const id = request.header('last-event-id') || '0';
  if (!/^\d{1,9}$/.test(id)) throw invalid("Last-Event-ID must be an event's id, which is a whole number.");
  return Number(id);
}
