import { hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { Attempt, ChangedFile, Checkout, CheckResult, Failure } from '../../../ports/change.ts';
import type { Check, Recipe } from '../../../ports/recipe.ts';
import type { Emit } from '../../../ports/run.ts';
import { matcher } from '../recipe/globs.ts';
import { gitInside } from '../workspace/checkout.ts';
import { type Opening, openWorkspace } from '../workspace/open.ts';
import type { Workspace, WorkspaceParts } from '../workspace/workspace.ts';

/** What checks did on base commits. A restart empties it, since only a restart changes a sandbox's settings. */
export const baseResults = () => new LRUCache<string, Attempt['status']>({ max: 5000 });

export interface RunChecksParts extends WorkspaceParts {
  onBase: ReturnType<typeof baseResults>;
}

// The shell's words for a program that is missing, or cannot be run.
const NOT_RUN = /^exit code 12[67]$/;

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

/** The sandbox is new, and holds only what was committed: nothing that a coder left lying around can help a check pass. */
export async function runInCleanSandbox(
  parts: WorkspaceParts,
  opening: Opening & { onCheck?(check: Check): void },
  checkout: Checkout,
  checks: Check[],
): Promise<{ attempts: [Check, Attempt][]; unready?: Failure }> {
  const workspace = await openWorkspace(parts, opening);
  try {
    await workspace.startServices(checkout);
    const failure = workspace.unready.get(checkout.target.folder);
    if (failure)
      return { attempts: checks.map((check) => [check, { status: 'could not run', failure }]), unready: failure };
    const attempt = attempter(parts, workspace, checkout);
    const attempts: [Check, Attempt][] = [];
    for (const check of checks) {
      opening.onCheck?.(check);
      const first = await attempt(check);
      const second =
        first.status === 'failed' && parts.clock.now() < opening.deadline ? await attempt(check) : undefined;
      attempts.push([check, second?.status === 'passed' ? { ...second, flaky: true } : first]);
    }
    return { attempts };
  } finally {
    await workspace.close();
  }
}

function attempter({ clock }: WorkspaceParts, workspace: Workspace, checkout: Checkout) {
  let attempts = 0;
  return async (check: Check): Promise<Attempt> => {
    // A formatter or a linter may have rewritten files, and what is checked must be the commit.
    if (attempts++ > 0) await gitInside(workspace.sandbox, checkout, ['git reset --quiet --hard']);
    const started = clock.now();
    const failure = await workspace.attempt(checkout, check.command, check);
    if (!failure) return { status: 'passed', seconds: (clock.now() - started) / 1000, flaky: false };
    return { status: NOT_RUN.test(failure.ending) ? 'could not run' : 'failed', failure };
  };
}

/** Runs the checks on the change, and any that fail on the base as well. */
export async function runChecks(
  parts: RunChecksParts,
  opening: Opening & { emit: Emit },
  checkout: Checkout,
  checks: Check[],
): Promise<CheckResult[]> {
  const { attempts } = await runInCleanSandbox(parts, opening, checkout, checks);
  // The earlier ones too, since a check may need what one before it built.
  const needed = checks.slice(0, attempts.findLastIndex(([, { status }]) => status !== 'passed') + 1);
  const onBase = await statusesOnBase(parts, opening, checkout, needed);
  return attempts.map(([{ name, kind, command }, attempt], index) => {
    if (attempt.status === 'passed') return { name, kind, command, ...attempt };
    const alike = onBase[index] === attempt.status ? 'fails' : 'unknown';
    return { name, kind, command, ...attempt, onBase: onBase[index] === 'passed' ? 'passes' : alike };
  });
}

async function statusesOnBase(
  parts: RunChecksParts,
  opening: Opening & { emit: Emit },
  checkout: Checkout,
  checks: Check[],
): Promise<(Attempt['status'] | undefined)[]> {
  const at = opening.at.map(([each]): [Checkout, string] => [each, each.baseCommit]);
  const bases = at.map(([{ target }, commit]) => [target.repository.name, commit]);
  const keyOf = (check: Check) => hash('sha256', JSON.stringify([bases, checkout.target.repository.name, check]));
  const known = checks.map((check) => parts.onBase.get(keyOf(check)));
  const inTime = () => parts.clock.now() < opening.deadline;
  if (known.every(Boolean) || !inTime()) return known;

  opening.emit({ type: 'step', text: `Running the same checks on ${checkout.target.base}` });
  const { attempts } = await runInCleanSandbox(parts, { ...opening, at }, checkout, checks).catch((error) => {
    parts.log.warn('The base could not be checked', error);
    return { attempts: [] };
  });
  return attempts.map(([check, { status }]) => {
    if (status !== 'passed' && !inTime()) return undefined;
    // What could not run may be a passing outage.
    if (status !== 'could not run') parts.onBase.set(keyOf(check), status);
    return status;
  });
}
