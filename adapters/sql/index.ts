export { ALONE } from './alone.ts';
export { sqlEffects } from './effects.ts';
export { sqlLedger } from './ledger.ts';
export { sqlPullRequestLog } from './pull-request-log.ts';
export { sqlQueue } from './queue.ts';
export { sqlRunStore } from './run-store.ts';
export { openSqlite } from './sqlite.ts';
