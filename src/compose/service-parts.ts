import type { Config } from '../config.ts';
import type { Teammate } from '../teammate.ts';
import type { Reading } from './reading.ts';
import type { Storage } from './storage.ts';

/** What a server has once its teammate is assembled. */
export interface ServiceParts {
  config: Config;
  reading: Reading;
  storage: Storage;
  teammate: Teammate;
}
