import type { Candidate, Outcome, Receipt, Result, TestResult } from '../../ports/change.ts';
import type { Clock } from '../../ports/clock.ts';
import type { Sandbox } from '../../ports/sandbox.ts';
import type { Redactor } from '../secrets/redactor.ts';
import { sanitise } from '../secrets/sanitise.ts';
import { messageOf } from '../text.ts';
import { checkAgainstOrder } from './order-check.ts';
import { alteredTestDefinition } from './test-definition.ts';
import { endingOf, inSandbox, succeeded, TAIL_BYTES, type Watch, type WorkspaceParts } from './workspace.ts';

export interface CheckingParts extends WorkspaceParts {
  redactor: Redactor;
  clock: Clock;
  ceilingMs: number;
}

const GRACE_MS = 5000;

/** Decides what may be published. One part of an order that fails holds back all of it. */
export async function checkCandidates(
  parts: CheckingParts,
  candidates: Candidate[],
  branch: string,
  watch: Watch,
): Promise<Receipt> {
  try {
    watch.emit({ type: 'step', text: 'Checking the commits against the order' });
    const results = await Promise.all(
      candidates.map(async (candidate) => ({ candidate, outcome: await inspect(parts, candidate, branch) })),
    );
    const tested = results.some(blocksTheOrder) ? results : await testAll(parts, results, branch, watch);
    if (!tested.some(blocksTheOrder)) return { results: tested };
    return {
      results: tested.map(({ candidate, outcome }) => ({
        candidate,
        outcome: outcome.is === 'ready' ? { ...outcome, is: 'withheld' } : outcome,
      })),
    };
  } catch (error) {
    return { results: [], failure: `The commits could not be checked. ${messageOf(error)}` };
  }
}

const blocksTheOrder = ({ outcome }: Result) =>
  outcome.is === 'refused' ||
  (outcome.is === 'ready' && ['failed', 'could not run'].includes(outcome.commit.tests.status));

async function inspect(parts: CheckingParts, candidate: Candidate, branch: string): Promise<Outcome> {
  if (Object.keys(candidate.refs).length === 0) return { is: 'unchanged' };
  const reasons = await checkAgainstOrder(parts, candidate, branch);
  const id = candidate.refs[`refs/heads/${branch}`];
  if (!id || reasons.length > 0) return { is: 'refused', reasons };
  const files = await parts.staging.changedFiles(candidate.stage, candidate.baseCommit, id);
  return files.length === 0
    ? { is: 'unchanged' }
    : { is: 'ready', commit: { id, files, tests: { status: 'not tested' } } };
}

/** The sandbox is new, and holds only what was committed: nothing that the coder left lying around can help a test pass. */
async function testAll(parts: CheckingParts, results: Result[], branch: string, watch: Watch): Promise<Result[]> {
  if (!results.some(({ candidate, outcome }) => outcome.is === 'ready' && candidate.commands.test)) return results;
  watch.emit({ type: 'step', text: 'Running the tests in a clean sandbox' });
  const checkouts = results.map(({ candidate, outcome }) => ({
    candidate,
    commit: outcome.is === 'ready' ? outcome.commit.id : candidate.baseCommit,
  }));

  const tested: Result[] = [];
  for (const { candidate, outcome } of results) {
    const command = candidate.commands.test;
    if (outcome.is !== 'ready' || !command) {
      tested.push({ candidate, outcome });
      continue;
    }
    const workspace = { checkouts, branch, lifetimeMs: parts.ceilingMs + GRACE_MS, signal: watch.signal };
    let tests = await inSandbox(parts, workspace, (sandbox) => runTests(parts, sandbox, candidate, command));
    const { id, files } = outcome.commit;
    const altered = tests.status === 'passed' ? await alteredTestDefinition(parts.staging, candidate, id, files) : [];
    if (altered.length > 0) tests = { status: 'not verified', command, altered };
    tested.push({ candidate, outcome: { is: 'ready', commit: { id, files, tests } } });
  }
  return tested;
}

async function runTests(
  parts: CheckingParts,
  sandbox: Sandbox,
  { target, commands }: Candidate,
  test: string,
): Promise<TestResult> {
  const { clock, redactor, ceilingMs } = parts;
  const deadline = clock.now() + ceilingMs;
  const attempt = async (command: string, status: 'failed' | 'could not run') => {
    // More is kept than is shown, so that the cut cannot leave half a secret unrecognised.
    const result = await sandbox.run(command, {
      cwd: target.folder,
      timeoutMs: deadline - clock.now(),
      keepBytes: 4 * TAIL_BYTES,
    });
    if (succeeded(result)) return undefined;
    const output = Buffer.from(await redactor.redact(sanitise(result.output).trimEnd()))
      .subarray(-TAIL_BYTES)
      .toString();
    return { status, command, ending: endingOf(result), output };
  };

  const setupFailure = commands.setup ? await attempt(commands.setup, 'could not run') : undefined;
  if (setupFailure) return setupFailure;
  const started = clock.now();
  return (
    (await attempt(test, 'failed')) ?? { status: 'passed', command: test, seconds: (clock.now() - started) / 1000 }
  );
}
