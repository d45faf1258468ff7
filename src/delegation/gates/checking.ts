import type { Candidate, Checkout, Commit, Proposal, Receipt, Result } from '../../../ports/change.ts';
import type { Publisher } from '../../../ports/publisher.ts';
import type { Emit } from '../../../ports/run-event.ts';
import { messageOf } from '../../text.ts';
import type { People } from '../order/people.ts';
import { branchOf } from '../order/work-order.ts';
import type { Opening } from '../workspace/open.ts';
import { checkAgainstOrder, isCiFile } from './order-check.ts';
import { checksFor, type RunChecksParts, runChecks } from './run-checks.ts';
import { testChanges } from './test-changes.ts';
import { alteredDefinition } from './test-definition.ts';
import { breaksChecks } from './verdict.ts';

export interface CheckingParts extends RunChecksParts {
  publisher: Publisher;
  people: People;
}

interface Checking {
  emit: Emit;
  signal: AbortSignal;
  deadline: number;
  requester: string;
}

/** Decides what may be published. One part of an order that fails holds back all of it. */
export async function checkCandidates(
  parts: CheckingParts,
  { targets }: Proposal,
  candidates: Candidate[],
  checking: Checking,
): Promise<Receipt> {
  try {
    checking.emit({ type: 'step', text: 'Checking the commits against the order' });
    const inspected = new Map<Candidate, Result>();
    for (const candidate of candidates) inspected.set(candidate, await inspect(parts, candidate, checking.requester));
    const refused = inspected.values().some(({ outcome }) => outcome.is === 'refused');
    const ofCode = refused ? [...inspected.values()] : await checkEach(parts, inspected, checking);

    // An order's issues are about its commits, so with none they wait for a person too.
    const held = refused || ofCode.some(breaksChecks) || !ofCode.some(({ commit }) => commit);
    const results = targets.map((target): Result => {
      const result = ofCode.find((each) => each.target.folder === target.folder) ?? {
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

async function inspect(parts: CheckingParts, candidate: Candidate, requester: string): Promise<Result> {
  const { staging, publisher, people } = parts;
  const { target, stage, baseCommit, start, mergeFrom, refs, leftUncommitted, recipe } = candidate;
  const known = { target, leftUncommitted };
  if (Object.keys(refs).length === 0) return { ...known, outcome: { is: 'unchanged' } };
  const [reasons, author, account] = await Promise.all([
    checkAgainstOrder(parts, candidate),
    publisher.branches.author(target.repository),
    people.creditedIn(requester, target.repository),
  ]);
  const head = refs[`refs/heads/${branchOf(target)}`];
  if (!head || reasons.length > 0) return { ...known, outcome: { is: 'refused', reasons } };

  const merges = mergeFrom !== undefined && (await staging.mergeBase(stage, baseCommit, head)) === baseCommit;
  const files = await staging.changedFiles(stage, merges ? baseCommit : start, head);
  if (files.length === 0 && !merges) return { ...known, outcome: { is: 'unchanged' } };
  // Before the checks, so that what is checked is what is published.
  const coAuthor = account && { name: account.login, email: account.email };
  const stamped = await staging.restamp(stage, { start, head, author, coAuthor });
  const leftToCi = recipe.leftToCi !== undefined && target.repository.kind === 'hosted';
  const unchecked = { checks: [], skipped: 0, altered: [], testChanges: [] };
  const commit = { ...stamped, stage, baseCommit, start, merges, leftToCi, files, ...unchecked };
  return { ...known, commit, outcome: { is: 'ready' } };
}

/** Each repository gets a sandbox of its own, with the others' commits beside it, so one's tests cannot touch another's. */
async function checkEach(
  parts: CheckingParts,
  inspected: Map<Candidate, Result>,
  checking: Checking,
): Promise<Result[]> {
  const at = [...inspected].map(([each, { commit }]): [Checkout, string] => [each, commit?.id ?? each.start]);
  const results: Result[] = [];
  for (const [candidate, { commit, ...result }] of inspected) {
    results.push({ ...result, commit: commit && (await checked(parts, candidate, commit, { ...checking, at })) });
  }
  // Every repository's set-up runs in each of those sandboxes, so one that was altered casts doubt on them all.
  const alteredBeside = (own: Result) =>
    results.flatMap((other) =>
      other === own ? [] : (other.commit?.altered.map((path) => `../${other.target.folder}/${path}`) ?? []),
    );
  return results.map((result) => {
    const { commit } = result;
    return commit?.checks.length
      ? { ...result, commit: { ...commit, altered: [...commit.altered, ...alteredBeside(result)] } }
      : result;
  });
}

async function checked(
  parts: CheckingParts,
  candidate: Candidate,
  commit: Commit,
  opening: Opening & Checking,
): Promise<Commit> {
  const { staging } = parts;
  const { recipe, target } = candidate;
  const { stage, id, baseCommit, start, merges, files } = commit;
  // A pull request's earlier commits can have broken a check, or disarmed it, as well as these.
  const parted = (target.existing && (await staging.mergeBase(stage, baseCommit, id))) || baseCommit;
  const whole = {
    stage,
    from: parted,
    to: id,
    files: target.existing ? await staging.changedFiles(stage, parted, id) : files,
  };
  const due = checksFor(recipe, [...whole.files, ...files]);
  const where = opening.at.length > 1 ? ` of ${target.repository.name}` : '';
  if (due.length > 0) opening.emit({ type: 'step', text: `Running the checks${where} in a clean sandbox` });
  const [altered, changes] = await Promise.all([
    alteredDefinition(staging, whole, [...due, ...(recipe.leftToCi ?? [])]),
    testChanges(staging, { stage, from: merges ? baseCommit : start, to: id, files }),
  ]);
  const alteredCi = commit.leftToCi ? whole.files.map(({ path }) => path).filter(isCiFile) : [];
  return {
    ...commit,
    checks: due.length > 0 ? await runChecks(parts, opening, candidate, due) : [],
    skipped: recipe.checks.length - due.length,
    altered: [...altered, ...alteredCi],
    testChanges: changes,
  };
}
