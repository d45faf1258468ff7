import { randomUUID } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import type { Duplex } from 'node:stream';
import { type WebSocket, WebSocketServer } from 'ws';
import type { Changes } from './changes.ts';
import { APP_ID } from './workspace.ts';

const PING_INTERVAL_MS = 10_000;

export interface RetryOptions {
  /** How long an envelope may go without an ack before it is retried. Default 3 s. */
  ackTimeoutMs?: number;
  /** The wait before each retry. Default: at once, one minute, five minutes. */
  retryDelaysMs?: number[];
}

export interface Ack {
  envelopeId: string;
  type: 'events_api' | 'interactive';
  payload: Record<string, unknown>;
  retryAttempt: number;
  /** `performance.now()` times. */
  sentAt: number;
  at: number;
}

type Envelope = Pick<Ack, 'type' | 'payload' | 'retryAttempt'>;

/** Slack's end of the WebSocket: envelopes out, acks in, and retries in between. */
export class SocketMode {
  readonly acks: Ack[] = [];
  readonly #server = new WebSocketServer({ noServer: true });
  readonly #connections = new WeakMap<WebSocket, Duplex>();
  readonly #silent = new WeakSet<WebSocket>();
  readonly #tickets = new Set<string>();
  readonly #awaitingAck = new Map<string, () => void>();
  readonly #awaitingSocket: (() => void)[] = [];
  readonly #timers = new Set<NodeJS.Timeout>();
  readonly #changes: Changes;
  readonly #retry: Required<RetryOptions>;
  #sent = 0;

  constructor(changes: Changes, { ackTimeoutMs = 3000, retryDelaysMs = [0, 60_000, 300_000] }: RetryOptions) {
    this.#changes = changes;
    this.#retry = { ackTimeoutMs, retryDelaysMs };
  }

  /** The path of one connection. It works once, as Slack's does. */
  issueTicket(): string {
    const path = `/link/?ticket=${randomUUID()}`;
    this.#tickets.add(path);
    return path;
  }

  upgrade(request: IncomingMessage, connection: Duplex, head: Buffer): void {
    if (this.#tickets.delete(request.url ?? '')) {
      this.#server.handleUpgrade(request, connection, head, (socket) => this.#welcome(socket, connection));
    } else {
      connection.on('error', () => connection.destroy()).end('HTTP/1.1 401 Unauthorized\r\n\r\n');
    }
  }

  connected(): boolean {
    return this.#liveSockets().length > 0;
  }

  socketCount(): number {
    return this.#server.clients.size;
  }

  /** Resolves on the first ack of any attempt, and rejects when the last retry goes unanswered. */
  sendEvent(payload: Ack['payload'], firstAttempt = 0): Promise<Ack> {
    const { promise, resolve, reject } = Promise.withResolvers<Ack>();
    let acked = false;
    const attempt = (retryAttempt: number) => {
      if (acked) return;
      const socket = this.#nextSocket();
      if (!socket) {
        this.#awaitingSocket.push(() => attempt(retryAttempt));
        return;
      }
      this.#send(socket, { type: 'events_api', payload, retryAttempt }, (ack) => {
        acked = true;
        resolve(ack);
      });
      const delay = this.#retry.retryDelaysMs[retryAttempt];
      this.#after(this.#retry.ackTimeoutMs + (delay ?? 0), () => {
        if (delay === undefined) reject(new Error('The app never acked the event.'));
        else attempt(retryAttempt + 1);
      });
    };
    attempt(firstAttempt);
    // Most events are raised by callers that never look at the ack.
    promise.catch(() => {});
    return promise;
  }

  /** An interaction has one chance: it is neither kept for a later connection nor retried. */
  sendInteraction(payload: Ack['payload']): Promise<Ack> {
    const socket = this.#nextSocket();
    if (!socket) return Promise.reject(new Error('The click was lost: the app is not connected.'));
    return new Promise((resolve, reject) => {
      const lost = () => reject(new Error('The click was lost: the socket closed before the ack.'));
      socket.once('close', lost);
      this.#send(socket, { type: 'interactive', payload, retryAttempt: 0 }, (ack) => {
        socket.off('close', lost);
        resolve(ack);
      });
    });
  }

  dropSockets(): void {
    for (const socket of this.#server.clients) socket.terminate();
  }

  silenceSockets(): void {
    for (const socket of this.#liveSockets()) {
      this.#silent.add(socket);
      // Frames are thrown away unread, but the end of the connection is still noticed.
      this.#connections.get(socket)?.removeAllListeners('data').resume();
    }
  }

  refreshSockets(closeAfterMs: number): void {
    for (const socket of this.#liveSockets()) {
      this.#write(socket, { type: 'disconnect', reason: 'warning' });
      this.#after(closeAfterMs, () => this.#silent.has(socket) || socket.close());
    }
  }

  close(): void {
    for (const timer of this.#timers) clearTimeout(timer);
    this.dropSockets();
    this.#server.close();
  }

  #welcome(socket: WebSocket, connection: Duplex): void {
    this.#connections.set(socket, connection);
    const pinger = setInterval(() => this.#silent.has(socket) || socket.ping(), PING_INTERVAL_MS);
    socket.on('error', () => socket.terminate());
    socket.on('message', (data) => this.#awaitingAck.get(envelopeIdOf(String(data)))?.());
    socket.on('close', () => {
      clearInterval(pinger);
      this.#changes.emit('change');
    });
    const num_connections = this.#openSockets().length;
    this.#write(socket, { type: 'hello', num_connections, connection_info: { app_id: APP_ID } });
    for (const resume of this.#awaitingSocket.splice(0)) resume();
    this.#changes.emit('change');
  }

  #send(socket: WebSocket, envelope: Envelope, onAck: (ack: Ack) => void): void {
    const { type, payload, retryAttempt } = envelope;
    const envelopeId = randomUUID();
    const sentAt = performance.now();
    this.#awaitingAck.set(envelopeId, () => {
      this.#awaitingAck.delete(envelopeId);
      const ack = { ...envelope, envelopeId, sentAt, at: performance.now() };
      this.acks.push(ack);
      onAck(ack);
      this.#changes.emit('change');
    });
    const retry = type === 'events_api' && { retry_attempt: retryAttempt, retry_reason: retryAttempt ? 'timeout' : '' };
    this.#write(socket, { envelope_id: envelopeId, type, payload, accepts_response_payload: false, ...retry });
  }

  #write(socket: WebSocket, frame: object): void {
    if (!this.#silent.has(socket)) socket.send(JSON.stringify(frame));
  }

  #openSockets(): WebSocket[] {
    return [...this.#server.clients].filter((socket) => socket.readyState === socket.OPEN);
  }

  #liveSockets(): WebSocket[] {
    return this.#openSockets().filter((socket) => !this.#silent.has(socket));
  }

  /** Slack spreads envelopes over an app's connections. Silent ones swallow them until another opens. */
  #nextSocket(): WebSocket | undefined {
    const sockets = this.connected() ? this.#liveSockets() : this.#openSockets();
    return sockets[this.#sent++ % sockets.length];
  }

  #after(delayMs: number, action: () => void): void {
    const timer = setTimeout(() => {
      this.#timers.delete(timer);
      action();
    }, delayMs);
    this.#timers.add(timer);
  }
}

function envelopeIdOf(frame: string): string {
  try {
    return String(JSON.parse(frame).envelope_id);
  } catch {
    return '';
  }
}
