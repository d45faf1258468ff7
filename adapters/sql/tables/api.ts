import type { Generated } from 'kysely';

export type ApiTables = {
  api_tokens: {
    /** The SHA-256 of its secret. */
    id: string;
    name: string;
    scopes: string;
    repos: string | null;
    expires_at: number | null;
    created_at: number;
  };
  api_events: {
    thread: string;
    id: number;
    key: string;
    request: string;
    type: string;
    event: string;
    created_at: number;
  };
  api_calls: {
    id: Generated<number>;
    token: string;
    tool: string;
    input: string;
    ok: number;
    ms: number;
    created_at: number;
  };
};

export const API_SQL = `
  create table api_tokens (
    id text primary key, name text not null unique, scopes text not null, repos text,
    expires_at bigint, created_at bigint not null);
  create table api_events (
    thread text not null, id integer not null, key text not null, request text not null, type text not null,
    event text not null, created_at bigint not null, primary key (thread, id), unique (thread, key));
  create index api_events_by_time on api_events (created_at);
  create table api_calls (
    id {serial}, token text not null, tool text not null, input text not null, ok integer not null,
    ms integer not null, created_at bigint not null);
  create index api_calls_by_token on api_calls (token, created_at);`;
