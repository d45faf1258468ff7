export interface DashboardTables {
  dashboard_passes: { hash: string; kind: string; expires_at: number };
  /** `models` sums the day's turns from before `counted_until`. */
  daily_spend: { day: number; counted_until: number; models: string };
}

export const INDEXED_EVENTS = ['turn', 'tool-start', 'decision', 'receipt'] as const;

/** A partial index is used only by a query that repeats its condition. Inside a JSON string, quotes are escaped. */
export const isEventOfType = (type: (typeof INDEXED_EVENTS)[number]) => `event like '%"type":"${type}"%'`;

const indexes = INDEXED_EVENTS.map(
  (type) => `create index events_${type.replace('-', '_')}_by_time on events (at) where ${isEventOfType(type)};`,
);

export const DASHBOARD_SQL = `
  create table dashboard_passes (hash text primary key, kind text not null, expires_at bigint not null);
  create table daily_spend (day bigint primary key, counted_until bigint not null, models text not null);
  ${indexes.join('\n')}`;
