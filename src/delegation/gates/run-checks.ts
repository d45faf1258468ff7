import { hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { Attempt, ChangedFile, Checkout, CheckResult } from '../../../ports/change.ts';
import type { Check, Recipe } from '../../../ports/recipe.ts';
import type { Emit } from '../../../ports/run-event.ts';
import { matcher } from '../recipe/globs.ts';
import type { Opening } from '../workspace/open.ts';
import type { WorkspaceParts } from '../workspace/workspace.ts';
import { runCleanly, withPrerequisites } from './clean-run.ts';

/** What checks did on base commits. A restart empties it, since only a restart changes a sandbox's settings. */
export const baseResults = () => new LRUCache<string, Attempt['status']>({ max: 5000 });

export interface RunChecksParts extends WorkspaceParts {
  onBase: ReturnType<typeof baseResults>;
}

/** The checks that these files call for. */
export function checksFor(
  { checks, packages = [] }: Pick<Recipe, 'checks' | 'packages'>,
  files: ChangedFile[],
): Check[] {
  const touches = (globs: string[]) => {
    const matches = matcher(globs);
    return files.filter(({ path }) => matches(path)).length;
  };
  const reachesAll = packages.length > 0 && touches(packages) < files.length;
  return checks.filter(({ paths }) => reachesAll || !paths || touches(paths) > 0);
}

type Running = Opening & { emit: Emit };

/** What a change is compared with: the pull request as it was, unless the base is being merged into it, and the base. */
function baselinesOf({ target, start, baseCommit, mergeFrom }: Checkout) {
  const base = { branch: target.base, commitOf: (each: Checkout) => each.baseCommit };
  if (!target.existing || mergeFrom || start === baseCommit) return [base];
  return [{ branch: target.existing.branch, commitOf: (each: Checkout) => each.start }, base];
}

/** Runs the checks on the change, and any that fail without it as well. */
export async function runChecks(
  parts: RunChecksParts,
  opening: Running,
  checkout: Checkout,
  checks: Check[],
): Promise<CheckResult[]> {
  const { attempts } = await runCleanly(parts, opening, checkout, checks);
  const compared = new Map<Check, { onBase: 'passes' | 'fails' | 'unknown'; baseline: string }>();
  // A failure is excused only if it is there without the change, wherever that is looked for.
  let excusable = checks.filter((check) => attempts.get(check)?.status !== 'passed');
  for (const { branch, commitOf } of baselinesOf(checkout)) {
    const at = opening.at.map(([each]): [Checkout, string] => [each, commitOf(each)]);
    const statuses = await statusesAt(
      parts,
      { ...opening, at },
      checkout,
      withPrerequisites(checks, excusable),
      branch,
    );
    for (const check of excusable) {
      const alike = statuses.get(check) === attempts.get(check)?.status ? 'fails' : 'unknown';
      compared.set(check, { onBase: statuses.get(check) === 'passed' ? 'passes' : alike, baseline: branch });
    }
    excusable = excusable.filter((check) => compared.get(check)?.onBase === 'fails');
  }
  return [...attempts].map(([check, attempt]) => {
    const { name, kind, command } = check;
    if (attempt.status === 'passed') return { name, kind, command, ...attempt };
    return { name, kind, command, ...attempt, onBase: 'unknown', ...compared.get(check) };
  });
}

async function statusesAt(
  parts: RunChecksParts,
  opening: Running,
  checkout: Checkout,
  checks: Check[],
  branch: string,
) {
  const commits = opening.at.map(([{ target }, commit]) => [target.repository.name, commit]);
  const keyOf = (check: Check) => hash('sha256', JSON.stringify([commits, checkout.target.repository.name, check]));
  const statuses = new Map(checks.map((check) => [check, parts.onBase.get(keyOf(check))]));
  const inTime = () => parts.clock.now() < opening.deadline;
  if (statuses.values().every(Boolean) || !inTime()) return statuses;

  opening.emit({ type: 'step', text: `Running the same checks on ${branch}` });
  const { attempts, broke } = await runCleanly(parts, opening, checkout, checks);
  for (const [check, { status }] of attempts) {
    if (status !== 'passed' && (broke || !inTime())) continue;
    statuses.set(check, status);
    // What could not run may be a passing outage.
    if (status !== 'could not run') parts.onBase.set(keyOf(check), status);
  }
  return statuses;
}
