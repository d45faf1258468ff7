import { randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import type { ApiEvent, Ending, Exchange, NumberedEvent } from '../../ports/api.ts';
import type { EventStore } from '../../ports/api-store.ts';
import type { Replicas } from '../../ports/replicas.ts';
import type { Trigger } from '../../ports/trigger.ts';
import { conversationOf } from './addresses.ts';

const TOPIC = 'api-events';
// News from another replica can be lost, and none comes of a token that a command revokes.
const LOOK_MS = 1000;

function apply(exchanges: Map<string, Exchange>, event: ApiEvent): void {
  const { request: id } = event;
  if (event.type === 'request')
    exchanges.set(id, { id, text: event.text, status: 'working', steps: [], draft: '', messages: [] });
  const exchange = exchanges.get(id);
  if (!exchange) return;
  if (event.type === 'progress') exchange.steps = event.steps;
  if (event.type === 'draft') exchange.draft = (event.replace ? '' : exchange.draft) + event.text;
  if (event.type === 'end') exchange.status = event.status;
  if (event.type === 'message') {
    const { type: _, request: __, ...message } = event;
    const earlier = exchange.messages.findIndex((each) => each.id === message.id);
    exchange.messages[earlier === -1 ? exchange.messages.length : earlier] = message;
    Object.assign(exchange, { steps: [], draft: '' });
  }
}

/** What was said in each conversation. It is all in the database, so any replica can write it and serve it. */
export class Transcripts {
  readonly #store: EventStore;
  readonly #replicas: Replicas;
  readonly #news = new EventEmitter().setMaxListeners(0);

  constructor(store: EventStore, replicas: Replicas) {
    this.#store = store;
    this.#replicas = replicas;
    replicas.hear(TOPIC, (thread) => this.#news.emit(thread));
  }

  /** Whoever has something to add calls this first, so a request precedes its reply whatever crashes. */
  begin(trigger: Trigger): Promise<void> {
    const { messageId: request, text, destination } = trigger;
    const event = { type: 'request', conversation: conversationOf(destination), request, text } as const;
    return this.add(trigger, event, `request:${request}`);
  }

  /** Only a request's first end counts. */
  end(trigger: Trigger, status: Ending): Promise<void> {
    return this.add(trigger, { type: 'end', request: trigger.messageId, status }, `end:${trigger.messageId}`);
  }

  async add({ destination: { thread = '' } }: Trigger, event: ApiEvent, key: string = randomUUID()): Promise<void> {
    await this.#store.append(thread, key, event);
    this.#news.emit(thread);
    this.#replicas.tell(TOPIC, thread);
  }

  /** Zero if there is no such conversation. */
  lastId(thread: string): Promise<number> {
    return this.#store.idOf(thread);
  }

  async has(thread: string, request: string): Promise<boolean> {
    return (await this.#store.idOf(thread, `request:${request}`)) > 0;
  }

  countRequests(thread: string): Promise<number> {
    return this.#store.countRequests(thread);
  }

  async read(thread: string, types?: ApiEvent['type'][]): Promise<{ last: number; exchanges: Exchange[] }> {
    const exchanges = new Map<string, Exchange>();
    for (let last = 0; ; ) {
      const page = await this.#store.after(thread, last, { types });
      if (page.length === 0) return { last, exchanges: [...exchanges.values()] };
      for (const { id, event } of page) {
        apply(exchanges, event);
        last = id;
      }
    }
  }

  /** With a request, only its events, up to its end. Yields an empty batch before each wait. */
  async *follow(
    { thread, request, after }: { thread: string; request?: string; after: number },
    signal: AbortSignal,
  ): AsyncGenerator<NumberedEvent[]> {
    const ended = request ? await this.#store.idOf(thread, `end:${request}`) : 0;
    if (ended > 0 && ended <= after) return;
    let woken = Promise.withResolvers<void>();
    const wake = () => woken.resolve();
    const timer = setInterval(wake, LOOK_MS);
    // Not left to `finally` alone, which never runs if the reader just stops asking.
    const release = () => {
      clearInterval(timer);
      this.#news.off(thread, wake);
      signal.removeEventListener('abort', release);
      wake();
    };
    this.#news.on(thread, wake);
    signal.addEventListener('abort', release);
    try {
      for (let last = after; !signal.aborted; ) {
        woken = Promise.withResolvers();
        const page = await this.#store.after(thread, last, { request });
        const end = request ? page.findIndex(({ event }) => event.type === 'end') : -1;
        yield end === -1 ? page : page.slice(0, end + 1);
        if (end !== -1) return;
        last = page.at(-1)?.id ?? last;
        if (page.length === 0) await woken.promise;
      }
    } finally {
      release();
    }
  }
}
