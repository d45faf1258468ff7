import type { CheckResult, Commit, Outcome, Receipt, Result } from '../../../ports/change.ts';

type FailedCheck = Exclude<CheckResult, { status: 'passed' }>;

export const failuresOf = (commit: Commit | undefined): FailedCheck[] =>
  commit?.checks.filter((check) => check.status !== 'passed') ?? [];

/** It fails a check that its base is not known to fail. */
export const breaksChecks = ({ commit }: Result): boolean =>
  failuresOf(commit).some(({ onBase }) => onBase !== 'fails');

/** What keeps a commit from reading as simply passed, in the words of the receipt's title. */
export function doubtAbout(commit: Commit): string | undefined {
  const [failure] = failuresOf(commit);
  if (failure) return failure.status === 'failed' ? 'checks failed' : 'checks could not run';
  if (commit.altered.length > 0) return 'not verified';
  if (commit.leftToCi) return 'waiting for CI';
  return commit.checks.some(({ kind }) => kind === 'tests') ? undefined : 'not tested';
}

const isUnproven = (commit: Commit, { draftedBy }: Receipt) =>
  draftedBy !== undefined || failuresOf(commit).length > 0 || commit.altered.length > 0;

export const isDraft = (commit: Commit, receipt: Receipt): boolean =>
  isUnproven(commit, receipt) || commit.leftToCi === true;

export const lacksOnlyCi = (commit: Commit, receipt: Receipt): boolean =>
  commit.leftToCi === true && !isUnproven(commit, receipt);

/** The commit as it was published, or else as it was checked. */
export const headOf = ({ id }: Commit, outcome: Outcome): string => (outcome.is === 'published' && outcome.head) || id;

export const mayExist = ({ outcome }: Result): boolean =>
  outcome.is === 'published' || (outcome.is === 'interrupted' && (outcome.pushed !== 'no' || outcome.opened !== 'no'));

/** Whether a person may still have the rest published. What the order check refused never is. */
export const hasKeptWork = ({ results, unlinked }: Receipt): boolean =>
  !results.some(({ outcome }) => outcome.is === 'refused') &&
  (unlinked !== undefined || results.some(({ outcome }) => ['withheld', 'interrupted'].includes(outcome.is)));

export const needsOverride = ({ results, draftedBy }: Receipt): boolean => !draftedBy && results.some(breaksChecks);

/** Kept work, made ready again by a person's press. */
export const released = (receipt: Receipt, by: string): Receipt => ({
  results: receipt.results.map((result) =>
    ['withheld', 'interrupted'].includes(result.outcome.is) ? { ...result, outcome: { is: 'ready' } } : result,
  ),
  draftedBy: needsOverride(receipt) ? by : receipt.draftedBy,
});

/** Nothing more of it may be published. */
export const withdrawn = (receipt: Receipt, reason: string): Receipt => ({
  ...receipt,
  results: receipt.results.map((result) =>
    ['ready', 'withheld'].includes(result.outcome.is)
      ? { ...result, outcome: { is: 'refused', reasons: [reason] } }
      : result,
  ),
});
