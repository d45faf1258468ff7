export type ApiTables = {};

export const API_SQL = '';
