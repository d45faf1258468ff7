import type { ModelMessage } from 'ai';
import pLimit, { type LimitFunction } from 'p-limit';
import type { ChatContext, Conversation } from '../../ports/chat-context.ts';
import type { Clock } from '../../ports/clock.ts';
import type { CodeReader } from '../../ports/code-reader.ts';
import type { ForgeReader } from '../../ports/forge-reader.ts';
import type { Block } from '../../ports/message.ts';
import type { Model } from '../../ports/model.ts';
import type { Offer } from '../../ports/offer.ts';
import type { Change, Run, Seen, Usage } from '../../ports/run.ts';
import type { Emit } from '../../ports/run-event.ts';
import type { Trigger } from '../../ports/trigger.ts';
import { type LoopRequest, runLoop } from '../agent/loop.ts';
import { prompt } from '../agent/prompts.ts';
import { footer } from '../agent/usage.ts';
import { ALREADY_DELEGATED, delegateTool } from '../delegation/order/delegate-tool.ts';
import type { ProposeParts } from '../delegation/order/propose.ts';
import type { Limits } from '../policy.ts';
import type { Catalog } from '../reading/catalog.ts';
import { Reading } from '../reading/reading.ts';
import { readTools } from '../reading/tools.ts';
import type { Redactor } from '../secrets/redactor.ts';
import { sanitise } from '../secrets/sanitise.ts';
import { moment } from '../text.ts';
import { chatTools } from './chat-tools.ts';
import type { Extension } from './extension.ts';
import { openingMessage } from './opening.ts';
import { replyBlocks } from './reply.ts';
import { type Outcome, resumedWith } from './resuming.ts';
import { isSilent } from './silence.ts';
import { asksForPlan, PLAN_ONLY, type Situation } from './situation.ts';

/** Nothing here can write: that is the first promise. */
export interface FrontAgentParts extends Pick<ProposeParts, 'people' | 'pullRequestLog' | 'settingsFor'> {
  model: Model;
  catalogFor(trigger: Trigger): Catalog;
  context: ChatContext;
  code: CodeReader;
  forge: ForgeReader | undefined;
  redactor: Redactor;
  clock: Clock;
  limits: Limits;
  /** How many runs may be with the model at once. */
  concurrency: number;
  extensions: Extension[];
  /** Rejects, with the fix, when no change could run on this machine. */
  checkCoder(): Promise<void>;
}

/** How a run is watched and steered while the agent works. */
export interface Supervision {
  emit: Emit;
  signal: AbortSignal;
  onDraft(text: string): void;
  /** A review takes none. */
  takeReplies?(): Promise<string[]>;
}

export interface Answer {
  blocks: Block[];
  usage: Usage;
  problem?: string;
  change?: Change;
  offers: Offer[];
  /** The model's own last words. */
  text: string;
}

/** Something to look into that nobody asked about. */
export interface Inquiry {
  request: string;
  /**
   * For text that may be published on a repository: only that one can be read, and memory, Slack and outside tools
   * not at all.
   */
  confinedTo?: string;
  /** The commits that a citation is taken to mean first. */
  subjects?: string[];
}

export interface Finding {
  blocks: Block[];
  footer: string;
  seen: Seen;
}

type Terms = Partial<Situation> & { closed?: string; subjects?: string[]; confined?: boolean };

export class FrontAgent {
  readonly #parts: FrontAgentParts;
  readonly #slots: LimitFunction;

  constructor(parts: FrontAgentParts) {
    this.#parts = parts;
    this.#slots = pLimit(parts.concurrency);
  }

  async answer(run: Run, conversation: Conversation, situation: Situation, supervision: Supervision): Promise<Answer> {
    const { catalogFor, code, clock, redactor } = this.#parts;
    const reading = new Reading(catalogFor(run.trigger), code);
    const plan = asksForPlan(run.trigger.text);
    const notes = { plan, waiting: JSON.stringify(situation.waiting) };
    const messages = [await openingMessage(conversation, notes, { reading, redactor, clock })];
    return this.#converse(run, reading, messages, supervision, { ...situation, closed: plan ? PLAN_ONLY : undefined });
  }

  /** It reads anew, so that its fetch sees the new branch. */
  review(run: Run, change: Change, outcome: Outcome, supervision: Supervision): Promise<Answer> {
    const reading = new Reading(this.#parts.catalogFor(run.trigger), this.#parts.code, change.seen);
    // The coder wrote the diff and what the tests print, so an address in those is a model's own.
    reading.evidence.confineUrlsTo(
      change.proposal.targets.flatMap(({ repository }) => (repository.kind === 'hosted' ? repository.webUrl : [])),
    );
    reading.evidence.sawUrlsIn(outcome.receipt);
    const messages = resumedWith(outcome, change);
    return this.#converse(run, reading, messages, supervision, {
      closed: ALREADY_DELEGATED,
      subjects: outcome.commits,
    });
  }

  /** Undefined when the model has nothing to say. It holds none of the answers' slots. */
  async inquire(
    run: Run,
    { request, confinedTo, subjects }: Inquiry,
    { emit, signal }: Pick<Supervision, 'emit' | 'signal'>,
  ): Promise<Finding | undefined> {
    const { catalogFor, code, clock } = this.#parts;
    const catalog = catalogFor(run.trigger);
    const reading = new Reading(confinedTo ? catalog.narrowedTo([confinedTo]) : catalog, code);
    reading.evidence.sawUrlsIn(request);
    const started = clock.now();
    const messages: ModelMessage[] = [{ role: 'user', content: `It is ${moment(started)}.\n\n${request}` }];
    const terms = { subjects, confined: confinedTo !== undefined };
    const { blocks, usage, problem, text } = await this.#converse(
      run,
      reading,
      messages,
      { emit, signal, onDraft() {} },
      terms,
    );
    signal.throwIfAborted();
    if (problem || !text.trim()) throw new Error(problem ?? 'The model gave no answer.');
    return isSilent(text)
      ? undefined
      : { blocks, footer: footer(usage, clock.now() - started), seen: reading.evidence.seen };
  }

  async #converse(
    run: Run,
    reading: Reading,
    messages: ModelMessage[],
    supervision: Supervision,
    { closed, subjects = [], underWay = [], confined }: Terms,
  ): Promise<Answer> {
    const { model, context, forge, redactor, limits, extensions } = this.#parts;
    const delegation = delegateTool({ ...this.#parts, runId: run.id, trigger: run.trigger, reading, underWay });
    delegation.closed = closed;
    const mayPropose = run.trigger.authority === 'propose';
    const extras = await Promise.all((confined ? [] : extensions).map((extension) => extension(run, reading.evidence)));
    const repositories = reading.catalog.entries.join(', ');
    const request: LoopRequest = {
      model,
      redactor,
      ...supervision,
      async steer() {
        const replies = (await supervision.takeReplies?.())?.map(sanitise) ?? [];
        if (replies.some(asksForPlan)) delegation.closed ??= PLAN_ONLY;
        for (const text of replies) reading.evidence.sawUrlsIn(text);
        return replies.map((text) => prompt('steering', { text }));
      },
      instructions: [
        prompt('front', { repositories }),
        ...extras.flatMap(({ instructions }) => instructions || []),
      ].join('\n\n'),
      messages,
      tools: [
        ...readTools(reading, forge),
        ...(confined || !run.trigger.actor ? [] : chatTools(context, run.trigger, redactor)),
        ...extras.flatMap(({ tools = [] }) => tools),
        ...(mayPropose ? [delegation.tool] : []),
      ],
      maxTurns: limits.turns,
      maxMs: limits.minutes * 60_000,
      wrapUp: prompt('wrap-up'),
      shouldPause: () => delegation.proposal !== undefined,
    };
    const result = await (run.trigger.origin === 'event' ? runLoop(request) : this.#slots(runLoop, request));

    const { ending, usage } = result;
    const said = await replyBlocks(result, reading, { limits, redactor, subjects });
    const reply = { blocks: said, seen: reading.evidence.seen };
    const offers = ending.is === 'failed' ? [] : await Promise.all(extras.map((extra) => extra.offers?.(reply) ?? []));
    const blocks = [...said, ...delegation.notes, ...extras.flatMap(({ notes = [] }) => notes)];
    const proposal = ending.is === 'paused' ? delegation.proposal : undefined;
    return {
      blocks,
      usage,
      offers: offers.flat(),
      text: result.text,
      problem: ending.is === 'failed' ? ending.problem : delegation.problem,
      change: proposal && { proposal, messages: result.messages, seen: reading.evidence.seen },
    };
  }
}
