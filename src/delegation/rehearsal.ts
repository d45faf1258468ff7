import { randomUUID } from 'node:crypto';
import type { Checkout, Target } from '../../ports/change.ts';
import type { Check, Recipe } from '../../ports/recipe.ts';
import type { Repository } from '../../ports/repository.ts';
import { type CleanRun, runCleanly } from './gates/clean-run.ts';
import { folderOf } from './order/work-order.ts';
import { type PlanParts, planCheckouts } from './workspace/plan.ts';
import type { WorkspaceParts } from './workspace/workspace.ts';

export interface Rehearsal extends CleanRun {
  base: string;
  commit: string;
  recipe: Recipe;
}

/** Sets the default branch up and runs all its checks, exactly as for a change. It leaves the image for the first change. */
export async function rehearse(
  parts: WorkspaceParts & PlanParts & { ceilingMs: number },
  repository: Repository,
  { signal, onStep }: { signal: AbortSignal; onStep(text: string): void },
): Promise<Rehearsal> {
  const group = `rehearsal-${randomUUID()}`;
  onStep(`Fetching ${repository.name}`);
  const base = (await parts.code.open(repository)).defaultBranch;
  const item = { repo: repository.name, role: 'primary', output: 'pull_request', task: '' } as const;
  const target: Target = { item, repository, base, folder: folderOf(repository), branch: group, title: '' };
  try {
    const [checkout] = await planCheckouts(parts, group, [target]);
    if (!checkout) throw new Error(`${repository.name} has nothing to check out.`);
    const { baseCommit: commit, recipe } = checkout;
    onStep('Setting up a sandbox');
    const opening = {
      at: [[checkout, commit] as [Checkout, string]],
      deadline: parts.clock.now() + parts.ceilingMs,
      signal,
    };
    const onCheck = ({ name }: Check) => onStep(`Running ${name}`);
    return {
      base,
      commit,
      recipe,
      ...(await runCleanly(parts, { ...opening, onCheck }, checkout, recipe.checks)),
    };
  } finally {
    await parts.staging.discard(group);
  }
}
