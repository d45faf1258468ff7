export { sqlEffects } from './effects.ts';
export { sqlQueue } from './queue.ts';
export { sqlRunStore } from './run-store.ts';
export { openSqlite } from './sqlite.ts';
