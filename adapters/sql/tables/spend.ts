export type SpendTables = {
  /** A running total for each run, each person's day and each day. */
  spend: { account: string; microdollars: number; tokens: number; updated_at: number };
};

export const SPEND_SQL = `create table spend (
  account text primary key, microdollars bigint not null, tokens bigint not null, updated_at bigint not null);`;
