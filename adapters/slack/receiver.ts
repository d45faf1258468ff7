import { setTimeout } from 'node:timers/promises';
import { WebAPIRateLimitedError, WebClient } from '@slack/web-api';
import { WebSocket } from 'ws';
import type { Log } from '../../ports/log.ts';
import { errorCode, isRefusal, type SlackSettings, sdkLogger, TIMEOUT_MS } from './api.ts';

const FIRST_CONNECTION_MS = 30_000;
// Silence is counted in beats, so that a stall of this process is not mistaken for it.
const BEAT_MS = 2000;
const SILENT_BEATS = 4;
// Slack closes a socket about ten seconds after its warning. One that lingers is closed from here.
const OVERLAP_MS = 15_000;
// A socket that ends sooner than this counts as a failed attempt.
const STEADY_MS = 10_000;
const BACKOFF_MS = { first: 250, longest: 10_000, longestWhenRefused: 60_000 };

type Frame = { type?: string; reason?: string; envelope_id?: string; payload?: object };
export type Store = (payload: object) => Promise<void>;

/**
 * Acknowledges an event only once it is stored, where Bolt does so before any listener has run.
 * It holds the socket itself: the SDK's client waits five seconds to reconnect, gives up with an unhandled rejection,
 * cannot cancel an attempt, and does not tell when it last heard from Slack.
 */
export class StoreFirstReceiver {
  readonly #web: WebClient;
  readonly #log: Log;
  readonly #stopping = new AbortController();
  readonly #sockets = new Set<WebSocket>();
  /** The sockets on which Slack has said hello. */
  readonly #live = new Set<WebSocket>();
  readonly #listeners: (() => void)[] = [];
  readonly #firstConnection = Promise.withResolvers<void>();
  #everConnected = false;
  #lastGap: StoreFirstReceiver['lastGap'];
  #lastComplaint: string | undefined;
  #store: Store | undefined;

  constructor({ appToken, apiUrl }: SlackSettings, log: Log) {
    this.#log = log;
    this.#web = new WebClient(appToken, {
      slackApiUrl: apiUrl,
      logger: sdkLogger(log),
      retryConfig: { retries: 0 },
      rejectRateLimitedCalls: true,
      timeout: TIMEOUT_MS,
      fetch: (url, init) =>
        fetch(url, {
          ...init,
          signal: AbortSignal.any([this.#stopping.signal, ...(init?.signal ? [init.signal] : [])]),
        }),
    });
  }

  get connected(): boolean {
    return this.#live.size > 0;
  }

  /** In epoch milliseconds. `from` is when the socket was last known to be alive; `to` is unset while it is down. */
  get lastGap(): { from: number; to?: number } | undefined {
    return this.#lastGap;
  }

  /** The listener is called after the first connection, and after each gap. */
  onConnected(listener: () => void): void {
    this.#listeners.push(listener);
  }

  async start(store: Store): Promise<void> {
    this.#store = store;
    const { promise, reject } = this.#firstConnection;
    const overdue = globalThis.setTimeout(reject, FIRST_CONNECTION_MS, new Error('no connection'));
    void this.#stayConnected();
    try {
      await promise;
    } catch (error) {
      await this.stop();
      throw new Error(tokenAdvice(error));
    } finally {
      clearTimeout(overdue);
    }
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    this.#firstConnection.resolve();
    this.#live.clear();
    const closed = [...this.#sockets].map((socket) => new Promise((done) => socket.once('close', done).terminate()));
    await Promise.all(closed);
  }

  async #stayConnected(): Promise<void> {
    const { signal } = this.#stopping;
    for (let failures = 0; !signal.aborted; ) {
      let failure: unknown;
      try {
        const { url = '' } = await this.#web.apps.connections.open();
        signal.throwIfAborted();
        if ((await this.#serve(new WebSocket(url))) >= STEADY_MS) failures = 0;
      } catch (error) {
        failure = error;
        if (!signal.aborted) this.#complain(error);
      }
      await setTimeout(backoffMs(failures++, failure), undefined, { signal }).catch(() => {});
    }
  }

  /** Settles when the socket needs a successor: with how long it served, or with why it never did. */
  #serve(socket: WebSocket): Promise<number> {
    const spent = Promise.withResolvers<number>();
    let helloAt = 0;
    let heardAt = 0;
    let retireAt = Number.POSITIVE_INFINITY;
    let quietBeats = 0;
    const heard = () => {
      heardAt = Date.now();
      quietBeats = 0;
    };
    const heartbeat = setInterval(() => {
      if (++quietBeats > SILENT_BEATS || (Date.now() > retireAt && this.#live.size > 1)) socket.terminate();
      else if (helloAt) socket.ping();
    }, BEAT_MS);

    this.#sockets.add(socket);
    socket.on('pong', heard);
    socket.on('message', (data) => {
      const frame = parseFrame(String(data));
      if (this.#stopping.signal.aborted) return;
      heard();
      if (frame.envelope_id) void this.#receive(frame, socket);
      else if (frame.type === 'hello') {
        helloAt = heardAt;
        this.#welcome(socket);
      } else if (frame.type === 'disconnect' && ['warning', 'refresh_requested'].includes(`${frame.reason}`)) {
        retireAt = heardAt + OVERLAP_MS;
        spent.resolve(heardAt - (helloAt || heardAt));
      } else if (frame.type === 'disconnect') {
        spent.reject(new Error(`Slack ended it: ${frame.reason}`));
        socket.terminate();
      }
    });
    socket.on('error', (error) => helloAt || spent.reject(error));
    socket.on('close', () => {
      clearInterval(heartbeat);
      this.#sockets.delete(socket);
      if (this.#live.delete(socket) && !this.connected) this.#lastGap = { from: heardAt };
      if (helloAt) spent.resolve(heardAt - helloAt);
      else spent.reject(new Error('Slack never said hello'));
    });
    return spent.promise;
  }

  #welcome(socket: WebSocket): void {
    const overlapped = this.connected;
    this.#live.add(socket);
    this.#lastComplaint = undefined;
    if (overlapped) return;
    if (this.#lastGap) this.#lastGap = { from: this.#lastGap.from, to: Date.now() };
    this.#everConnected = true;
    this.#firstConnection.resolve();
    for (const listener of this.#listeners) {
      Promise.resolve()
        .then(listener)
        .catch((error) => this.#log.warn('The work that follows a connection to Slack failed', error));
    }
  }

  async #receive({ envelope_id, payload = {} }: Frame, socket: WebSocket): Promise<void> {
    try {
      await this.#store?.(payload);
      const open = [socket, ...this.#live].find(({ readyState }) => readyState === WebSocket.OPEN);
      open?.send(JSON.stringify({ envelope_id }));
    } catch (error) {
      this.#log.warn('An event was not acknowledged, so that Slack sends it again', error);
    }
  }

  #complain(error: unknown): void {
    const complaint = isRefusal(error) ? tokenAdvice(error) : `No socket to Slack (${reasonOf(error)}). Trying again.`;
    if (isRefusal(error) && !this.#everConnected) this.#firstConnection.reject(error);
    else if (complaint !== this.#lastComplaint) this.#log.warn(complaint);
    this.#lastComplaint = complaint;
  }
}

const reasonOf = (error: unknown) => errorCode(error) ?? (error instanceof Error ? error.message : String(error));
const tokenAdvice = (error: unknown) =>
  `Slack opened no socket for SLACK_APP_TOKEN (${reasonOf(error)}). On the app's Basic Information page, make an app-level token with the scope connections:write.`;

function backoffMs(failures: number, error: unknown): number {
  const longest = isRefusal(error) ? BACKOFF_MS.longestWhenRefused : BACKOFF_MS.longest;
  const backoff = failures && Math.min(BACKOFF_MS.first * 2 ** (failures - 1), longest);
  return Math.max(backoff, error instanceof WebAPIRateLimitedError ? error.retryAfter * 1000 : 0);
}

function parseFrame(text: string): Frame {
  try {
    return JSON.parse(text) ?? {};
  } catch {
    return {};
  }
}
