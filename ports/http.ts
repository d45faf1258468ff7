import type { Api } from './api.ts';
import type { Delivery } from './forge-events.ts';

export interface Reply {
  status: 202 | 400 | 401 | 503;
  body: object;
}

/** What the HTTP server leads to. */
export interface Doors {
  health(): Promise<{ ok: boolean; body: object }>;
  /** Everything under /dashboard. It has a sign-in of its own. */
  dashboard(request: Request): Promise<Response>;
  webhook(delivery: Delivery): Promise<Reply>;
  /** Asked before the body is read. */
  admitsHook(name: string, token: string): boolean;
  hook(name: string, request: { body: string; type: string; urgent: boolean }): Promise<Reply>;
  /** Every other path. Nothing of it is loaded until this is called. */
  api(): Promise<Api>;
}
