import type { Attempt, Checkout, Failure } from '../../../ports/change.ts';
import type { Check } from '../../../ports/recipe.ts';
import { messageOf } from '../../text.ts';
import { gitInside } from '../workspace/checkout.ts';
import { type Opening, openWorkspace } from '../workspace/open.ts';
import type { Workspace, WorkspaceParts } from '../workspace/workspace.ts';
import { testsSkippedIn } from './test-output.ts';

export type CleanOpening = Opening & { onCheck?(check: Check): void };

export interface CleanRun {
  attempts: Map<Check, Attempt>;
  /** What kept the checks from running at all. */
  unready?: Failure;
  /** The fault was the sandbox's, so it says nothing about the commit. */
  broke?: boolean;
}

// The shell's words for a program that is missing, or cannot be run.
const NOT_RUN = /^exit code 12[67]$/;
const NO_TIME = 'no time was left: see change_minutes in beavers.toml';

/** These checks, and any before them that may build what they need. */
export function withPrerequisites(checks: Check[], wanted: Check[]): Check[] {
  const last = checks.findLastIndex((check) => wanted.includes(check));
  return checks.filter((check, index) => wanted.includes(check) || (index < last && check.kind !== 'tests'));
}

/** A check that fails is tried once more in another sandbox, where nothing that the first try left can help it. */
export async function runCleanly(
  parts: WorkspaceParts,
  opening: CleanOpening,
  checkout: Checkout,
  checks: Check[],
): Promise<CleanRun> {
  const first = await runOnce(parts, opening, checkout, checks);
  const failed = checks.filter((check) => first.attempts.get(check)?.status === 'failed');
  if (failed.length === 0 || parts.clock.now() >= opening.deadline) return first;
  const second = await runOnce(parts, opening, checkout, withPrerequisites(checks, failed));
  for (const check of failed) {
    const again = second.attempts.get(check);
    if (again?.status === 'passed') first.attempts.set(check, { ...again, flaky: true });
  }
  return first;
}

/** The sandbox is new, and holds only what was committed. If it breaks, the checks "could not run", and the work is not lost. */
async function runOnce(
  parts: WorkspaceParts,
  opening: CleanOpening,
  checkout: Checkout,
  checks: Check[],
): Promise<CleanRun> {
  const run: CleanRun = { attempts: new Map() };
  let workspace: Workspace | undefined;
  try {
    workspace = await openWorkspace(parts, opening);
    await workspace.startServices(checkout);
    run.unready = workspace.unready.get(checkout.target.folder);
    if (!run.unready) await attemptEach(parts, opening, workspace, checkout, checks, run.attempts);
  } catch (error) {
    opening.signal.throwIfAborted();
    const output = await parts.redactor.redact(messageOf(error));
    run.broke = true;
    run.unready = { command: 'the sandbox', ending: 'see below', output, blockedHosts: [] };
  } finally {
    await workspace?.close();
  }
  const { unready: failure, attempts } = run;
  for (const check of checks)
    if (failure && !attempts.has(check)) attempts.set(check, { status: 'could not run', failure });
  return run;
}

async function attemptEach(
  { clock }: WorkspaceParts,
  { deadline, onCheck }: CleanOpening,
  workspace: Workspace,
  checkout: Checkout,
  checks: Check[],
  attempts: CleanRun['attempts'],
): Promise<void> {
  const git = (command: string) => gitInside(workspace.sandbox, checkout, [command]);
  // A formatter or a linter may rewrite files, and each check must see them as the set-up left them.
  const asSetUp = checks.length > 1 && (/^[0-9a-f]+$/m.exec(await git('git stash create'))?.[0] ?? 'HEAD');
  for (const check of checks) {
    if (clock.now() >= deadline) {
      const failure = { command: check.command, ending: NO_TIME, output: '', blockedHosts: [] };
      attempts.set(check, { status: 'could not run', failure });
      continue;
    }
    onCheck?.(check);
    if (attempts.size > 0) await git(`git read-tree --reset -u ${asSetUp}`);
    const started = clock.now();
    const { failure, output } = await workspace.attempt(checkout, check.command, check);
    const seconds = (clock.now() - started) / 1000;
    const status = failure && NOT_RUN.test(failure.ending) ? 'could not run' : 'failed';
    attempts.set(
      check,
      failure
        ? { status, failure }
        : { status: 'passed', seconds, testsSkipped: check.kind === 'tests' ? testsSkippedIn(output) : 0 },
    );
  }
}
