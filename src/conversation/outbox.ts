import type { Chat } from '../../ports/chat.ts';
import type { Log } from '../../ports/log.ts';
import type { Block, Message, Progress } from '../../ports/message.ts';
import type { Destination } from '../../ports/trigger.ts';
import { inOrderByKey } from '../in-order.ts';
import { mask, type Redactor } from '../secrets/redactor.ts';
import { oneLine, sanitise } from '../secrets/sanitise.ts';
import { messageOf } from '../text.ts';
import { line } from './message.ts';

/** The only way to a person. It sanitises and redacts every message, and keeps the versions of each in order. */
export class Outbox {
  readonly #chat: Chat;
  readonly #redactor: Redactor;
  readonly #log: Log;
  readonly #inOrder = inOrderByKey();

  constructor(chat: Chat, redactor: Redactor, log: Log) {
    this.#log = log;
    this.#chat = chat;
    this.#redactor = redactor;
  }

  show(to: Destination, key: string, message: Message): Promise<void> {
    return this.#inOrder(key, async () => {
      const blocks = await Promise.all(message.blocks.map((block) => this.#clean(block)));
      await this.#chat.show(to, key, { ...message, blocks });
    });
  }

  /** For a run's messages. One that can never be shown must not hold up the requests behind it. */
  async showOrExplain(to: Destination, key: string, message: Message): Promise<void> {
    const giveUp = (error: { permanent?: boolean }) => {
      if (!error.permanent) throw error;
      this.#log.warn(`A message for ${to.channel} was refused`, error);
    };
    await this.show(to, key, message).catch(async (error) => {
      giveUp(error);
      await this.show(to, error.partial ? `${key}:refused` : key, {
        blocks: [
          line(
            `${error.partial ? 'The rest of my' : 'My'} message was refused (${messageOf(error)}). Please ask again.`,
          ),
        ],
      }).catch(giveUp);
    });
  }

  progress(to: Destination, key: string, progress: Progress): Promise<void> {
    return this.#inOrder(key, async () => {
      const redactor = this.#redactor;
      const steps = await Promise.all(
        progress.steps.map(async (step) => ({ ...step, text: await redactor.redact(oneLine(step.text)) })),
      );
      await this.#chat.progress(to, key, {
        ...progress,
        steps,
        draft: await redactor.redactUnfinished(sanitise(progress.draft)),
      });
    });
  }

  /** A block is searched whole, so that a change of style in the middle of a secret does not hide it. */
  async #clean(block: Block): Promise<Block> {
    if (block.kind === 'code') return { ...block, text: await this.#redactor.redact(sanitise(block.text)) };
    const spans = block.spans.map((span) => ({ ...span, text: sanitise(span.text) }));
    const findings = await this.#redactor.find(spans.map(({ text }) => text).join(''));
    let offset = 0;
    return {
      ...block,
      spans: spans.map((span) => {
        const text = mask(span.text, findings, offset);
        offset += span.text.length;
        return text === span.text ? span : { text, code: span.code };
      }),
    };
  }
}
