import type { Config } from '../config.ts';
import type { Extension } from '../conversation/extension.ts';
import type { Reading } from './reading.ts';

export async function composeExtensions(_config: Config, _reading: Reading): Promise<Extension[]> {
  return [];
}
