import { setTimeout } from 'node:timers/promises';
import type { App, Receiver } from '@slack/bolt';
import { SocketModeClient } from '@slack/socket-mode';
import type { Log } from '../../ports/log.ts';
import { errorCode, type SlackSettings, sdkLogger, TIMEOUT_MS } from './api.ts';

const FIRST_CONNECTION_MS = 30_000;
// A socket that closes sooner than this is left to the SDK, which waits before it tries again.
const STEADY_MS = 1000;

/** Bolt's own receiver acknowledges an event before any listener has run. This one does so after they have stored it. */
export class StoreFirstReceiver implements Receiver {
  readonly #settings: SlackSettings;
  readonly #log: Log;
  #app: App | undefined;
  #client: SocketModeClient | undefined;

  constructor(settings: SlackSettings, log: Log) {
    this.#settings = settings;
    this.#log = log;
  }

  get connected(): boolean {
    return this.#client?.websocket?.isActive() ?? false;
  }

  init(app: App): void {
    this.#app = app;
  }

  async start(): Promise<void> {
    const overdue = setTimeout(FIRST_CONNECTION_MS, undefined, { ref: false }).then(() => {
      throw new Error('no connection');
    });
    await Promise.race([this.#connect(), overdue]).catch((error: Error) => {
      throw new Error(
        `Slack opened no socket for SLACK_APP_TOKEN (${errorCode(error) ?? error.message}). On the app's Basic Information page, make an app-level token with the scope connections:write.`,
      );
    });
  }

  async stop(): Promise<void> {
    const client = this.#client;
    this.#client = undefined;
    // Not awaited: a socket that is already dead never reports that it closed.
    void client?.disconnect();
  }

  async #connect(): Promise<void> {
    const retryConfig = { forever: true, minTimeout: 500, maxTimeout: 10_000 };
    // A client that was replaced or stopped still complains as its socket closes.
    const log: Log = { ...this.#log, warn: (message) => this.#client === client && this.#log.warn(message) };
    const client: SocketModeClient = new SocketModeClient({
      appToken: this.#settings.appToken,
      logger: sdkLogger(log),
      clientOptions: { slackApiUrl: this.#settings.apiUrl, timeout: TIMEOUT_MS, retryConfig },
    });
    this.#client = client;
    client.on('slack_event', async ({ body, ack }: { body: Record<string, unknown>; ack(): Promise<void> }) => {
      try {
        await this.#app?.processEvent({ body, ack: async () => {} });
        await ack();
      } catch (error) {
        this.#log.warn('An event was not acknowledged, so that Slack sends it again', error);
      }
    });
    await client.start();

    const since = Date.now();
    client.on('close', async () => {
      if (this.#client !== client || this.connected || Date.now() - since < STEADY_MS) return;
      await this.stop();
      await this.#connect();
    });
  }
}
