import type { ModelMessage } from 'ai';
import type { Conversation } from '../../ports/chat-context.ts';
import type { Clock } from '../../ports/clock.ts';
import { prompt } from '../agent/prompts.ts';
import type { Reading } from '../reading/reading.ts';
import type { Redactor } from '../secrets/redactor.ts';
import { renderThread } from './thread.ts';

/** The first message of a run: the request, and what was said around it. */
export async function openingMessage(
  { requester, request, earlier }: Conversation,
  { reading, redactor, clock }: { reading: Reading; redactor: Redactor; clock: Clock },
): Promise<ModelMessage> {
  const today = new Date(clock.now()).toISOString().slice(0, 10);
  const thread = await redactor.redactCertain(renderThread(earlier));
  reading.evidence.sawUrlsIn(request);
  return { role: 'user', content: prompt('request', { today, thread, requester: JSON.stringify(requester), request }) };
}
