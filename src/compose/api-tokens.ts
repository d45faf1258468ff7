import { sqlApiCalls, sqlTokens } from '../../adapters/sql/api.ts';
import type { Config } from '../config.ts';
import { composeHome } from './home.ts';
import { composeStorage } from './storage.ts';

/** The server's own tables, whether or not it is running. */
export async function composeTokens(config: Config) {
  const { db, clock } = await composeStorage(config, composeHome(config), 'slack');
  return { tokens: sqlTokens(db), calls: sqlApiCalls(db), clock };
}
