import { randomUUID } from 'node:crypto';
import type { Caller, Question } from '../../ports/api.ts';
import type { Token } from '../../ports/api-store.ts';
import type { Run } from '../../ports/run.ts';
import type { Inbox, Trigger } from '../../ports/trigger.ts';
import { type LimitParts, overLimit, REQUEST_CHARACTERS, saysStop } from '../runs/admission.ts';
import { stopped } from '../runs/stopping.ts';
import type { Redactor } from '../secrets/redactor.ts';
import { actorOf, conversationOf, destinationOf, threadOf } from './addresses.ts';
import { refused } from './refusal.ts';
import { demandScope, type Tokens } from './tokens.ts';
import type { Transcripts } from './transcripts.ts';

export interface ConversationParts extends LimitParts {
  inbox: Pick<Inbox, 'accept' | 'press'>;
  transcripts: Transcripts;
  tokens: Tokens;
  redactor: Redactor;
}

export type Conversations = Pick<Caller, 'ask' | 'snapshot' | 'follow' | 'stop'>;

const MOST_REQUESTS = 200;
const ID = /^[\da-f-]{36}$/;

function triggerOf(token: Token, question: Question, now: number): Trigger {
  const { text, conversation = randomUUID(), idempotencyKey = randomUUID() } = question;
  const [actor, thread] = [actorOf(token), threadOf(token, conversation)];
  return {
    origin: 'api',
    key: `${token.id}:${JSON.stringify(idempotencyKey)}`,
    messageId: randomUUID(),
    sentAt: now,
    actor,
    automated: false,
    authority: token.scopes.includes('propose') ? 'propose' : 'read',
    // So that a person approves each order, whatever the settings say.
    suggested: true,
    repos: token.repos,
    audience: { place: actor, external: false, direct: true },
    destination: destinationOf(thread),
    lane: `api:${thread}`,
    text: text.trim(),
    rich: false,
  };
}

function demandWellFormed({ text, idempotencyKey }: Question): void {
  if (!text.trim()) throw refused('invalid', 'The request is empty. Send a question, in Markdown.');
  if (text.length > REQUEST_CHARACTERS)
    throw refused('too long', `This request is longer than ${REQUEST_CHARACTERS} characters. Please shorten it.`);
  if (idempotencyKey !== undefined && !/^[ -~]{1,200}$/.test(idempotencyKey))
    throw refused('invalid', 'An idempotency key is 1 to 200 printable ASCII characters, such as a UUID.');
}

/** One token's conversations. */
export function conversationsOf(parts: ConversationParts, token: Token): Conversations {
  const { inbox, transcripts, tokens, runs, redactor, clock } = parts;

  async function own(conversation: string): Promise<{ thread: string; last: number }> {
    demandScope(token, 'ask');
    const thread = threadOf(token, conversation);
    const last = ID.test(conversation) ? await transcripts.lastId(thread) : 0;
    if (last === 0) throw refused('missing', 'This token has no such conversation. To start one, name none.');
    return { thread, last };
  }

  /** Intake would refuse these too, but only after storing them, and with no status for a program to act on. */
  async function demandRoom(trigger: Trigger): Promise<void> {
    const problem = await overLimit(parts, trigger);
    if (problem) throw refused('too many', problem);
    if ((await transcripts.countRequests(trigger.destination.thread ?? '')) >= MOST_REQUESTS)
      throw refused('conflict', `This conversation is full, at ${MOST_REQUESTS} requests. Start a new one.`);
  }

  async function store(trigger: Trigger): Promise<Run> {
    if (!saysStop(trigger)) await demandRoom(trigger);
    await inbox.accept(trigger);
    const run = await runs.find(trigger);
    if (!run) throw new Error('The request was not stored.');
    return run;
  }

  return {
    async ask(question) {
      demandScope(token, 'ask');
      demandWellFormed(question);
      if (question.conversation !== undefined) await own(question.conversation);
      const wanted = triggerOf(token, question, clock.now());
      const earlier = await runs.find(wanted);
      // The first attempt may have failed between storing and scheduling.
      if (earlier?.version === 0) await inbox.accept(wanted);
      const { trigger, state } = earlier ?? (await store(wanted));

      const conversation = conversationOf(trigger.destination);
      const isSame = async () =>
        (question.conversation ?? conversation) === conversation &&
        trigger.text === (await redactor.redactCertain(wanted.text));
      if (trigger.messageId !== wanted.messageId && !(await isSame()))
        throw refused('conflict', 'This idempotency key was used for a different request. Give each its own.');
      await transcripts.begin(trigger);
      // A "stop" that worked has no reply to end it.
      if (state.is === 'done') await transcripts.end(trigger, 'answered');
      return { conversation, request: trigger.messageId };
    },

    async snapshot(id) {
      const { last, exchanges } = await transcripts.read((await own(id)).thread);
      return { id, last_event_id: last, requests: exchanges };
    },

    async follow({ conversation, request }, after, signal) {
      const { thread, last } = await own(conversation);
      if (request !== undefined && !(ID.test(request) && (await transcripts.has(thread, request))))
        throw refused('missing', "This conversation has no such request. Its snapshot lists each one's id.");
      if (after > last) throw refused('invalid', `Last-Event-ID is past this conversation's last event, ${last}.`);
      return (async function* () {
        for await (const batch of transcripts.follow({ thread, request, after }, signal)) {
          await tokens.demandWorking(token);
          yield batch;
        }
      })();
    },

    async stop(conversation) {
      await own(conversation);
      const here = triggerOf(token, { text: '', conversation }, clock.now());
      const { actor, destination, messageId } = here;
      const stoppable = (await runs.unfinishedBeside(here)).filter((run) => stopped(run));
      // Newest first, so that none starts as another ends.
      for (const { id } of stoppable.toReversed())
        await inbox.press({ action: 'stop', value: id, actor, destination, messageId });
      return stoppable.map(({ trigger }) => trigger.messageId);
    },
  };
}
