import type { ApiEvent, NumberedEvent } from './api.ts';

export type Scope = 'read' | 'ask' | 'propose';

export interface Token {
  /** The hash of its secret. A name can be used again once its token is revoked, and this cannot. */
  id: string;
  name: string;
  scopes: Scope[];
  /** Undefined for all that Beavers may use. */
  repos?: string[];
  createdAt: number;
  expiresAt?: number;
}

export interface TokenStore {
  /** False if the name is taken. */
  add(token: Token): Promise<boolean>;
  find(by: 'id' | 'name', value: string): Promise<Token | undefined>;
  list(): Promise<Token[]>;
  /** False if there is none. */
  remove(name: string): Promise<boolean>;
}

/** The events of each conversation, numbered from 1. None can be read before all the earlier ones can. */
export interface EventStore {
  /** Of the events with one key, only the first is stored. */
  append(thread: string, key: string, event: ApiEvent): Promise<void>;
  /** Oldest first, a page at a time. */
  after(thread: string, id: number, only?: { request?: string; types?: ApiEvent['type'][] }): Promise<NumberedEvent[]>;
  /** The number of the event with this key, or else 0. With no key, that of the last one. */
  idOf(thread: string, key?: string): Promise<number>;
  countRequests(thread: string): Promise<number>;
}

export interface AuditedCall {
  /** Its name. */
  token: string;
  tool: string;
  input: string;
  ok: boolean;
  ms: number;
  at: number;
}

export interface CallStore {
  add(call: AuditedCall): Promise<void>;
  countSince(token: string, since: number): Promise<number>;
  /** Newest first. */
  latest(limit: number, token?: string): Promise<AuditedCall[]>;
}
