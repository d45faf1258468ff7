import { setTimeout as delay } from 'node:timers/promises';
import type { Log } from '../../ports/log.ts';
import type { CallOutcome, ConnectToServer, OutsideTool, ToolConnection } from '../../ports/outside-tools.ts';
import { messageOf } from '../text.ts';

export interface LinkParts {
  name: string;
  connect: ConnectToServer;
  timeoutMs: number;
  log: Log;
  /** Hears what the server offers, at each connection. */
  onTools(tools: OutsideTool[]): Promise<void>;
}

const START_WAIT_MS = 10_000;
const FIRST_REST_MS = 1000;
const LONGEST_REST_MS = 30_000;
/** One slow call may be a heavy query. */
const SLOW_CALLS_BORNE = 1;
const LONGEST_REST_IN_TIMEOUTS = 8;
const DOWN: CallOutcome = { is: 'lost', text: 'It is down.' };

/** Keeps one connection to a server. While that is down, calls fail at once, and it is tried again in the background. */
export class ServerLink {
  /** Resolves once the first attempt has ended, or has taken too long for a request to wait. */
  readonly started: Promise<unknown>;
  readonly #parts: LinkParts;
  readonly #stop = new AbortController();
  /** Undefined while the server is down. */
  #live?: Promise<ToolConnection>;
  #failures = 0;
  #slowCalls = 0;

  constructor(parts: LinkParts) {
    this.#parts = parts;
    this.started = Promise.race([this.#reconnect(), delay(START_WAIT_MS, undefined, { ref: false })]);
  }

  /** A call that finds the connection broken is made again on a new one, which is safe since it only reads. */
  async call(tool: string, input: Record<string, unknown>, signal: AbortSignal): Promise<CallOutcome> {
    for (let attempt = 1; ; attempt++) {
      const used = this.#live;
      const connection = await used?.catch(() => undefined);
      if (!connection) return DOWN;
      const outcome = await connection.call(tool, input, signal);
      const isCurrent = this.#live === used;
      if (outcome.is === 'lost' && attempt === 1) {
        if (isCurrent) void this.#reconnect();
        continue;
      }
      if (isCurrent) this.#judge(outcome);
      return outcome;
    }
  }

  async close(): Promise<void> {
    this.#stop.abort();
    await this.#drop();
  }

  #judge({ is, text }: CallOutcome): void {
    if (is === 'failed') this.#parts.log.warn(`A call to the MCP server ${this.#parts.name} failed`, text);
    if (is === 'lost') this.#giveUp(text);
    else if (is !== 'slow') this.#failures = this.#slowCalls = 0;
    else if (++this.#slowCalls > SLOW_CALLS_BORNE) {
      const timeouts = Math.min(2 ** (this.#slowCalls - SLOW_CALLS_BORNE), LONGEST_REST_IN_TIMEOUTS);
      this.#giveUp(text, timeouts * this.#parts.timeoutMs);
    }
  }

  async #open(): Promise<ToolConnection> {
    const connection = await this.#parts.connect(this.#stop.signal);
    try {
      await this.#parts.onTools(connection.tools);
      this.#stop.signal.throwIfAborted();
      return connection;
    } catch (error) {
      await connection.close();
      throw error;
    }
  }

  async #reconnect(): Promise<void> {
    void this.#drop();
    this.#live = this.#open();
    await this.#live.catch((error) => this.#giveUp(messageOf(error)));
  }

  async #drop(): Promise<void> {
    const dropped = this.#live;
    this.#live = undefined;
    await dropped?.then((connection) => connection.close()).catch(() => {});
  }

  #giveUp(cause: string, restMs?: number): void {
    void this.#drop();
    if (this.#stop.signal.aborted) return;
    this.#parts.log.warn(`The MCP server ${this.#parts.name} is down, and will be tried again`, cause);
    void this.#recover(restMs);
  }

  async #recover(firstRestMs?: number): Promise<void> {
    const { signal } = this.#stop;
    const backOff = () => Math.min(FIRST_REST_MS * 2 ** this.#failures++, LONGEST_REST_MS);
    for (let restMs = firstRestMs ?? backOff(); !signal.aborted; restMs = backOff()) {
      try {
        await delay(restMs, undefined, { signal, ref: false });
        this.#live = Promise.resolve(await this.#open());
        return this.#parts.log.warn(`The MCP server ${this.#parts.name} is back`);
      } catch {
        // The outage has been reported once.
      }
    }
  }
}
