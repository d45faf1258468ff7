import type { Delivery } from './forge-events.ts';
import type { SearchStatus } from './note-search.ts';

export interface Health {
  connected: boolean;
  lastGap?: { from: number; to?: number };
  queued: number;
  search: SearchStatus;
}

export interface Reply {
  status: 202 | 400 | 401 | 503;
  body: object;
}

/** What the HTTP server leads to. */
export interface Doors {
  health(): Promise<Health>;
  webhook(delivery: Delivery): Promise<Reply>;
  /** Asked before the body is read. */
  admitsHook(name: string, token: string): boolean;
  hook(name: string, request: { body: string; type: string; urgent: boolean }): Promise<Reply>;
}
