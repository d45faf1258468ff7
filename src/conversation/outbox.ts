import type { Chat } from '../../ports/chat.ts';
import type { Block, Message } from '../../ports/message.ts';
import type { Destination } from '../../ports/trigger.ts';
import { mask, type Redactor } from '../secrets/redactor.ts';
import { sanitise } from '../secrets/sanitise.ts';

/** The only way to a person. It sanitises and redacts every message, and keeps the versions of each in order. */
export class Outbox {
  readonly #chat: Chat;
  readonly #redactor: Redactor;
  readonly #latest = new Map<string, Promise<void>>();

  constructor(chat: Chat, redactor: Redactor) {
    this.#chat = chat;
    this.#redactor = redactor;
  }

  show(to: Destination, key: string, message: Message): Promise<void> {
    const earlier = this.#latest.get(key);
    const send = async () => {
      if (earlier && message.transient && this.#latest.get(key) !== sending) return;
      const blocks = await Promise.all(message.blocks.map((block) => this.#clean(block)));
      await this.#chat.show(to, key, { ...message, blocks });
    };
    const sending: Promise<void> = (earlier ?? Promise.resolve()).then(send, send).finally(() => {
      if (this.#latest.get(key) === sending) this.#latest.delete(key);
    });
    this.#latest.set(key, sending);
    return sending;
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
