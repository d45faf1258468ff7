import { connectModel } from '../../../adapters/models/index.ts';
import type { Config } from '../../config.ts';

/** A name or an address proves nothing either way, so a scripted server says what it is on each response. */
const SCRIPTED_HEADER = 'x-scripted-model';

export type EvalModels = Awaited<ReturnType<typeof composeEvalModels>>;

/** Rejects, naming the setting, when a model is not set, not known or not reachable. */
export async function composeEvalModels(config: Config) {
  let scripted = false;
  const listening: typeof fetch = async (...request) => {
    const response = await fetch(...request);
    scripted ||= response.headers.has(SCRIPTED_HEADER);
    return response;
  };
  const [front, curator] = await Promise.all([
    connectModel(config.model('BEAVERS_MODEL'), listening),
    connectModel(config.model('BEAVERS_CURATOR_MODEL'), listening),
  ]);
  for (const model of front.name === curator.name ? [front] : [front, curator]) {
    const check = await model.check();
    if (check.status !== 'ok') throw new Error(check.message);
  }
  return { front, curator, isScripted: () => scripted };
}
