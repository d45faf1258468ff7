import type { Model } from '../../ports/model.ts';
import { checkModel } from './check.ts';
import { createCost } from './cost.ts';
import { explainFailure } from './explain.ts';
import { createLanguageModel } from './language.ts';
import { type ModelSettings, resolveTarget } from './settings.ts';

export type { ModelSettings } from './settings.ts';

/** Makes no request. Rejects, naming the setting, when the name or the base URL is malformed. */
export async function connectModel(settings: ModelSettings, fetch = globalThis.fetch): Promise<Model> {
  const target = resolveTarget(settings);
  const [language, cost] = await Promise.all([createLanguageModel(target, fetch), createCost(target)]);
  return {
    name: target.name,
    language,
    cost,
    check: () => checkModel(target, fetch),
    explain: (error) => explainFailure(target, error),
  };
}
