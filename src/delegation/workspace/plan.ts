import type { Checkout, Target } from '../../../ports/change.ts';
import type { CodeReader } from '../../../ports/code-reader.ts';
import type { Staging } from '../../../ports/staging.ts';
import type { RepositorySettings } from '../../repository-settings.ts';
import { baseCommitOf } from '../base.ts';
import { needsCoder } from '../order/work-order.ts';
import { recipeFor } from '../recipe/recipe.ts';

export interface PlanParts {
  code: CodeReader;
  staging: Staging;
  settingsFor(repo: string): RepositorySettings;
}

/** Fetches each base, and settles how it is set up and checked. `group` names their stages. */
export function planCheckouts({ code, staging, settingsFor }: PlanParts, group: string, targets: Target[]) {
  return Promise.all(
    targets.filter(needsCoder).map(async (target): Promise<Checkout> => {
      const { repository, base, folder } = target;
      const snapshot = await code.open(repository);
      const baseCommit = await baseCommitOf(snapshot, base);
      if (!baseCommit) throw new Error(`${repository.name} no longer has a branch ${base}.`);
      const stage = `${group}/${folder}`;
      const [recipe] = await Promise.all([
        recipeFor(snapshot, baseCommit, settingsFor(repository.name)),
        staging.create(stage, repository),
      ]);
      return { target, stage, baseCommit, recipe };
    }),
  );
}
