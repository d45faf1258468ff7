export type DashboardTables = {};

export const DASHBOARD_SQL = '';
