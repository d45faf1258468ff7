export type SpendTables = {};

export const SPEND_SQL = '';
