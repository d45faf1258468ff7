import type { Config } from '../config.ts';
import type { Watchers } from '../runs/events.ts';
import type { Reading } from './reading.ts';
import type { Storage } from './storage.ts';

/** Traces and spend caps, for a server and a terminal alike. */
export async function composeWatchers(_config: Config, _reading: Reading, _storage: Storage): Promise<Watchers> {
  return {};
}
