import type { DatabaseSync } from 'node:sqlite';
import type { Generated, Kysely } from 'kysely';
import { API_SQL, type ApiTables } from './tables/api.ts';
import { DASHBOARD_SQL, type DashboardTables } from './tables/dashboard.ts';
import { SPEND_SQL, type SpendTables } from './tables/spend.ts';
import { toFormat2 } from './to-format-2.ts';

interface Tables extends SpendTables, ApiTables, DashboardTables {
  runs: {
    id: string;
    origin: string;
    dedupe_key: string;
    trigger: string;
    actor: string;
    thread: string;
    lane: string;
    admitted: number;
    /** Admitted, and then found to be from someone without access. */
    refused: Generated<number>;
    state_name: string;
    state: string;
    version: number;
    created_at: number;
  };
  events: { id: Generated<number>; run_id: string; at: number; event: string };
  jobs: {
    id: Generated<number>;
    queue: string;
    key: string;
    lane: string;
    payload: string;
    attempts: number;
    /** Null once the job is dead. */
    due_at: number | null;
  };
  publications: {
    id: Generated<number>;
    thread: string;
    pull_request: string;
    head: string;
    watched: number;
    publication: string;
  };
  ledger: { key: string; value: string };
  effects: { key: string; result: string | null; created_at: number };
}

export type Database = Kysely<Tables>;

/** Entry N brings format N to format N + 1. Released entries never change. From format 3 on, each is SQL that PostgreSQL takes too. */
export const MIGRATIONS: readonly (string | ((sqlite: DatabaseSync) => void))[] = [
  `create table runs (
     id text primary key, origin text not null, dedupe_key text not null, "trigger" text not null,
     actor text not null, thread text not null, lane text not null, admitted integer not null,
     refused integer not null default 0,
     state_name text not null, state text not null, version integer not null, created_at integer not null,
     unique (origin, dedupe_key));
   create index runs_unfinished on runs (origin, state_name) where state_name != 'done';
   create index runs_unfinished_by_lane on runs (lane) where state_name != 'done';
   create index runs_by_thread on runs (thread);
   create index runs_by_actor on runs (actor, created_at);
   create index runs_by_time on runs (created_at);
   create table events (id integer primary key, run_id text not null, at integer not null, event text not null);
   create index events_by_run on events (run_id);
   create table jobs (
     id integer primary key autoincrement, queue text not null, key text not null unique, lane text not null,
     payload text not null, attempts integer not null, due_at integer);
   create index jobs_by_lane on jobs (queue, lane, id);
   create table effects (key text primary key, result text, created_at integer not null);`,
  toFormat2,
  `create table ledger (key text primary key, value text not null);
   ${SPEND_SQL} ${API_SQL} ${DASHBOARD_SQL}`,
];

export function demandKnown(format: number): void {
  if (format > MIGRATIONS.length)
    throw new Error(`it has format ${format}, and this Beavers knows ${MIGRATIONS.length}. Upgrade Beavers.`);
}
