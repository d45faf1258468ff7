import type { DatabaseSync } from 'node:sqlite';

interface Candidate {
  target: unknown;
  stage: string;
  baseCommit: string;
  commands: { setup?: string; test?: string };
  leftUncommitted: boolean;
}

interface Tests {
  status: 'not tested' | 'passed' | 'not verified' | 'failed' | 'could not run';
  command?: string;
  seconds?: number;
  altered?: string[];
  ending?: string;
  output?: string;
}

interface Result {
  candidate: Candidate;
  outcome: { is: string; commit?: { tests: Tests }; pullRequest?: unknown; pushed?: string };
}

const TESTS = { name: 'Tests', kind: 'tests' };

const candidateOf = ({ commands: { setup, test }, ...candidate }: Candidate) => ({
  ...candidate,
  recipe: { setup, prelude: [], services: [], checks: test ? [{ ...TESTS, command: test, folder: '.' }] : [] },
});

function checksOf({ status, command, seconds, ending, output }: Tests, { commands }: Candidate) {
  if (status === 'not tested') return [];
  const check = { ...TESTS, command: commands.test };
  if (status === 'passed' || status === 'not verified') return [{ ...check, status: 'passed', seconds }];
  return [{ ...check, status, failure: { command, ending, output, blockedHosts: [] }, onBase: 'unknown' }];
}

function resultOf({ candidate, outcome: { commit, pullRequest, ...outcome } }: Result) {
  const { target, stage, baseCommit, leftUncommitted } = candidate;
  const { tests, ...rest } = commit ?? {};
  const checked = tests && {
    checks: checksOf(tests, candidate),
    altered: tests.altered ?? [],
    skipped: 0,
    testChanges: [],
  };
  const opened = outcome.pushed && (outcome.pushed === 'no' ? 'no' : 'unknown');
  return {
    target,
    leftUncommitted,
    commit: checked && { ...rest, stage, baseCommit, ...checked },
    outcome: { ...outcome, page: pullRequest, opened },
  };
}

/** Format 1 had one test command where format 2 has a list of checks, and published from the `changes` queue. */
export function toFormat2(sqlite: DatabaseSync): void {
  const rows = sqlite
    .prepare("select id, state from runs where state_name in ('checking', 'publishing', 'receipted', 'reviewing')")
    .all();
  for (const row of rows) {
    const state: { candidates?: Candidate[]; receipt?: { results: Result[] } } = JSON.parse(String(row.state));
    const candidates = state.candidates?.map(candidateOf);
    const receipt = state.receipt && { ...state.receipt, results: state.receipt.results.map(resultOf) };
    const text = JSON.stringify({ ...state, candidates, receipt });
    sqlite.prepare('update runs set state = ? where id = ?').run(text, String(row.id));
  }
  // Every unfinished run is queued again at start-up.
  sqlite.exec("delete from jobs where queue = 'changes'");
}
