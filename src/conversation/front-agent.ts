import type { ModelMessage } from 'ai';
import type { Proposal } from '../../ports/change.ts';
import type { Conversation } from '../../ports/chat-context.ts';
import type { Clock } from '../../ports/clock.ts';
import type { CodeReader } from '../../ports/code-reader.ts';
import type { ForgeReader } from '../../ports/forge-reader.ts';
import type { Block } from '../../ports/message.ts';
import type { Model } from '../../ports/model.ts';
import type { Change, Emit, Run, Usage } from '../../ports/run.ts';
import { runLoop } from '../agent/loop.ts';
import { prompt } from '../agent/prompts.ts';
import { AWAITING_APPROVAL, delegateTool } from '../delegation/delegate-tool.ts';
import type { Limits } from '../policy.ts';
import type { Catalog } from '../reading/catalog.ts';
import { Reading } from '../reading/reading.ts';
import { readTools } from '../reading/tools.ts';
import type { Redactor } from '../secrets/redactor.ts';
import { openingMessage } from './opening.ts';
import { replyBlocks } from './reply.ts';

/** Nothing here can write: that is the first promise. */
export interface FrontAgentParts {
  model: Model;
  catalog: Catalog;
  code: CodeReader;
  forge: ForgeReader | undefined;
  redactor: Redactor;
  clock: Clock;
  limits: Limits;
  recall(run: Run): Promise<string>;
  /** Rejects, with the fix, when no change could run on this machine. */
  checkSandbox(): Promise<void>;
}

export interface Answer {
  blocks: Block[];
  usage: Usage;
  problem?: string;
  change?: Change;
}

export class FrontAgent {
  readonly #parts: FrontAgentParts;

  constructor(parts: FrontAgentParts) {
    this.#parts = parts;
  }

  async answer(run: Run, conversation: Conversation, emit: Emit): Promise<Answer> {
    const { catalog, code, clock, redactor } = this.#parts;
    const reading = new Reading(catalog, code);
    return this.#converse(run, reading, [await openingMessage(conversation, { reading, redactor, clock })], emit);
  }

  /** Picks the conversation up with the receipt as the result of its `delegate` call. A new fetch sees the new branch. */
  review(run: Run, change: Change, outcome: { receipt: string; report: string }, emit: Emit): Promise<Answer> {
    const reading = new Reading(this.#parts.catalog, this.#parts.code, change.seen);
    reading.evidence.sawUrlsIn(outcome.receipt);
    const output = {
      type: 'text',
      value: prompt('review', { ...outcome, report: JSON.stringify(outcome.report) }),
    } as const;
    const messages = change.messages.map((message): ModelMessage => {
      if (message.role !== 'tool') return message;
      const content = message.content.map((part) =>
        part.type === 'tool-result' && part.output.type === 'text' && part.output.value === AWAITING_APPROVAL
          ? { ...part, output }
          : part,
      );
      return { ...message, content };
    });
    return this.#converse(run, reading, messages, emit, change.proposal);
  }

  async #converse(
    run: Run,
    reading: Reading,
    messages: ModelMessage[],
    emit: Emit,
    earlier?: Proposal,
  ): Promise<Answer> {
    const { model, catalog, forge, redactor, limits, recall } = this.#parts;
    const delegation = delegateTool({ ...this.#parts, runId: run.id, reading, used: earlier !== undefined });
    const mayPropose = run.trigger.authority === 'propose';
    const result = await runLoop({
      model,
      redactor,
      emit,
      instructions: prompt('front', { repositories: catalog.entries.join(', '), memory: await recall(run) }),
      messages,
      tools: [...readTools(reading, forge), ...(mayPropose ? [delegation.tool] : [])],
      maxTurns: limits.turns,
      maxMs: limits.minutes * 60_000,
      wrapUp: prompt('wrap-up'),
      shouldPause: () => delegation.proposal !== undefined,
    });

    const { ending, usage } = result;
    const blocks = [...(await replyBlocks(result, reading, limits, redactor)), ...delegation.notes];
    const proposal = ending.is === 'paused' ? delegation.proposal : undefined;
    return {
      blocks,
      usage,
      problem: ending.is === 'failed' ? ending.problem : delegation.problem,
      change: proposal && { proposal, messages: result.messages, seen: reading.evidence.seen },
    };
  }
}
