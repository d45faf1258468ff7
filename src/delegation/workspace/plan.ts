import type { Checkout, Target } from '../../../ports/change.ts';
import type { CodeReader } from '../../../ports/code-reader.ts';
import type { ForgeReader } from '../../../ports/forge-reader.ts';
import type { Staging } from '../../../ports/staging.ts';
import type { RepositorySettings } from '../../repository-settings.ts';
import { baseCommitOf } from '../base.ts';
import { needsCoder } from '../order/work-order.ts';
import { recipeFor } from '../recipe/recipe.ts';

export interface PlanParts {
  code: CodeReader;
  forge: ForgeReader | undefined;
  staging: Staging;
  settingsFor(repo: string): RepositorySettings;
}

/** A thread's pull request that has closed since the order gives way to a new one. One that the order names does not. */
async function stillOpen({ forge }: PlanParts, target: Target): Promise<Target> {
  const { repository, existing, item } = target;
  if (!existing) return target;
  const { state, draft = false } = (await forge?.pullRequest(repository.name, existing.number)) ?? {};
  if (state === 'open') return { ...target, existing: { ...existing, draft } };
  if (typeof item.pullRequest !== 'number' && !item.mergeBase) return { ...target, existing: undefined };
  throw new Error(`${repository.name}#${existing.number} is ${state ?? 'gone'}, so nothing was added to it.`);
}

async function planCheckout(parts: PlanParts, group: string, ordered: Target): Promise<Checkout> {
  const { code, staging, settingsFor } = parts;
  const { repository, base, folder, item } = ordered;
  const [target, snapshot] = await Promise.all([stillOpen(parts, ordered), code.open(repository)]);
  const tipOf = async (branch: string) => {
    const commit = await baseCommitOf(snapshot, branch);
    if (!commit) throw new Error(`${repository.name} no longer has a branch ${branch}.`);
    return commit;
  };
  const baseCommit = await tipOf(base);
  const start = target.existing ? await tipOf(target.existing.branch) : baseCommit;
  const stage = `${group}/${folder}`;
  const [recipe] = await Promise.all([
    recipeFor(snapshot, baseCommit, settingsFor(repository.name)),
    staging.create(stage, repository),
  ]);
  const parted = item.mergeBase ? await staging.mergeBase(stage, baseCommit, start) : undefined;
  return { target, stage, baseCommit, start, mergeFrom: parted === baseCommit ? undefined : parted, recipe };
}

/** Fetches each base, and settles how it is set up and checked. `group` names their stages. */
export const planCheckouts = (parts: PlanParts, group: string, targets: Target[]): Promise<Checkout[]> =>
  Promise.all(targets.filter(needsCoder).map((target) => planCheckout(parts, group, target)));
