import type { DatabaseSync } from 'node:sqlite';

interface Candidate {
  target: object;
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
  start: candidate.baseCommit,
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
    commit: checked && { ...rest, stage, baseCommit, start: baseCommit, ...checked },
    outcome: { ...outcome, page: pullRequest, opened },
  };
}

interface State {
  change?: { proposal: { order: { summary: string }; branch?: string; targets: object[] } };
  candidates?: Candidate[];
  receipt?: { results: Result[] };
}

function stateOf({ change, candidates, receipt, ...rest }: Required<Pick<State, 'change'>> & State) {
  const { branch, ...proposal } = change.proposal;
  const named = (target: object) => ({ ...target, branch, title: proposal.order.summary });
  const retargeted = <Holder extends { target: object }>(holder: Holder) => ({
    ...holder,
    target: named(holder.target),
  });
  return {
    ...rest,
    change: { ...change, proposal: { ...proposal, targets: proposal.targets.map(named) } },
    candidates: candidates?.map(candidateOf).map(retargeted),
    receipt: receipt && { ...receipt, results: receipt.results.map(resultOf).map(retargeted) },
  };
}

/** Format 1 had one branch for an order, one test command for a repository, and published from the `changes` queue. */
export function toFormat2(sqlite: DatabaseSync): void {
  for (const row of sqlite.prepare("select id, state from runs where state_name != 'done'").all()) {
    const { change, ...state }: State = JSON.parse(String(row.state));
    if (!change) continue;
    const text = JSON.stringify(stateOf({ ...state, change }));
    sqlite.prepare('update runs set state = ? where id = ?').run(text, String(row.id));
  }
  // Every unfinished run is queued again at start-up.
  sqlite.exec(`delete from jobs where queue = 'changes';
    create table publications (
      id integer primary key, thread text not null, pull_request text not null, head text not null,
      watched integer not null, publication text not null, unique (pull_request, head));
    create index publications_by_thread on publications (thread);
    create index publications_watched on publications (watched) where watched = 1;`);
}
