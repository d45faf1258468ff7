import type { Candidate, Checkout, Proposal, Receipt, Result } from '../../../ports/change.ts';
import type { Emit } from '../../../ports/run.ts';
import { messageOf } from '../../text.ts';
import { checkAgainstOrder } from './order-check.ts';
import { checksFor, type RunChecksParts, runChecks } from './run-checks.ts';
import { testChanges } from './test-changes.ts';
import { alteredDefinition } from './test-definition.ts';
import { breaksChecks } from './verdict.ts';

export type CheckingParts = RunChecksParts;

interface Checking {
  emit: Emit;
  signal: AbortSignal;
  deadline: number;
}

/** Decides what may be published. One part of an order that fails holds back all of it. */
export async function checkCandidates(
  parts: CheckingParts,
  { targets, branch }: Proposal,
  candidates: Candidate[],
  checking: Checking,
): Promise<Receipt> {
  try {
    checking.emit({ type: 'step', text: 'Checking the commits against the order' });
    const inspected = new Map<Candidate, Result>();
    for (const candidate of candidates) inspected.set(candidate, await inspect(parts, candidate, branch));
    const refused = inspected.values().some(({ outcome }) => outcome.is === 'refused');
    const checked = refused ? [...inspected.values()] : await checkEach(parts, inspected, checking);

    // An order's issues are about its commits, so with none they wait for a person too.
    const held = refused || checked.some(breaksChecks) || !checked.some(({ commit }) => commit);
    const results = targets.map((target): Result => {
      const result = checked.find((each) => each.target.folder === target.folder) ?? {
        target,
        outcome: { is: 'ready' },
      };
      return held && result.outcome.is === 'ready' ? { ...result, outcome: { is: 'withheld' } } : result;
    });
    return { results };
  } catch (error) {
    return { results: [], failure: `The commits could not be checked. ${messageOf(error)}` };
  }
}

async function inspect(parts: CheckingParts, candidate: Candidate, branch: string): Promise<Result> {
  const { target, stage, baseCommit, refs, leftUncommitted } = candidate;
  const known = { target, leftUncommitted };
  if (Object.keys(refs).length === 0) return { ...known, outcome: { is: 'unchanged' } };
  const reasons = await checkAgainstOrder(parts, candidate, branch);
  const id = refs[`refs/heads/${branch}`];
  if (!id || reasons.length > 0) return { ...known, outcome: { is: 'refused', reasons } };
  const files = await parts.staging.changedFiles(stage, baseCommit, id);
  if (files.length === 0) return { ...known, outcome: { is: 'unchanged' } };
  const commit = { id, stage, baseCommit, files, checks: [], skipped: 0, altered: [], testChanges: [] };
  return { ...known, commit, outcome: { is: 'ready' } };
}

/** Each repository gets a sandbox of its own, with the others' commits beside it, so one's tests cannot touch another's. */
async function checkEach(
  parts: CheckingParts,
  inspected: Map<Candidate, Result>,
  checking: Checking,
): Promise<Result[]> {
  const { staging } = parts;
  const at = [...inspected].map(([each, { commit }]): [Checkout, string] => [each, commit?.id ?? each.baseCommit]);
  const results: Result[] = [];
  for (const [candidate, result] of inspected) {
    if (!result.commit) {
      results.push(result);
      continue;
    }
    const { recipe, target } = candidate;
    const due = checksFor(recipe, result.commit.files);
    const where = inspected.size > 1 ? ` of ${target.repository.name}` : '';
    if (due.length > 0) checking.emit({ type: 'step', text: `Running the checks${where} in a clean sandbox` });
    const [altered, changes] = await Promise.all([
      alteredDefinition(staging, result.commit, due),
      testChanges(staging, result.commit),
    ]);
    const checks = due.length > 0 ? await runChecks(parts, { ...checking, at }, candidate, due) : [];
    const skipped = recipe.checks.length - due.length;
    results.push({ ...result, commit: { ...result.commit, checks, skipped, altered, testChanges: changes } });
  }
  return results;
}
