import type { CommitSummary, Snapshot } from '../../../../ports/code-reader.ts';
import type { Check } from '../../../../ports/forge-reader.ts';
import { withLogsFirst } from '../../../delegation/ci/failure-lines.ts';
import { lineage, type Whereabouts } from './whereabouts.ts';

/** Each costs three requests or more. */
const COMMITS_ASKED = 10;

export interface Diagnosis {
  /** The failure that is shown and traced: one that the base does not have, if there is one. */
  lead: Check;
  /** The base's latest commit with a result for any of the failed checks. On the default branch, an earlier commit. */
  base: { branch?: string; commit?: string; failing: string[]; passing: string[] };
  /** The earliest commit of the lead's unbroken run of failures. */
  firstFailure: CommitSummary | undefined;
  /** Where it last passed, and how many commits after that could have broken it. */
  lastPass?: { commit: string; suspects: number };
}

interface Sources {
  snapshot: Snapshot;
  checksAt(commit: string): Promise<Check[]>;
}

function resultOf(checks: Check[], name: string): 'failed' | 'passed' | undefined {
  const named = checks.filter((check) => check.name === name);
  return (['failed', 'passed'] as const).find((result) => named.some(({ outcome }) => outcome === result));
}

async function compare({ snapshot, checksAt }: Sources, from: string | undefined, names: string[]) {
  for await (const commit of lineage(snapshot, from, COMMITS_ASKED)) {
    const checks = await checksAt(commit);
    const having = (result: string) => names.filter((name) => resultOf(checks, name) === result);
    const [failing, passing] = [having('failed'), having('passed')];
    if (failing.length + passing.length > 0) return { commit, failing, passing };
  }
  return { failing: [], passing: [] };
}

async function trace({ snapshot, checksAt }: Sources, commit: string, name: string) {
  let [first, suspects] = [commit, 1];
  for await (const earlier of lineage(snapshot, await snapshot.resolve(`${commit}^`), COMMITS_ASKED)) {
    const result = resultOf(await checksAt(earlier), name);
    if (result === 'passed') return { first, lastPass: { commit: earlier, suspects } };
    [first, suspects] = result === 'failed' ? [earlier, 1] : [first, suspects + 1];
  }
  return { first };
}

/** Compares a commit's failures with the results of the same checks before it, and on its base. */
export async function diagnose(
  sources: Sources,
  commit: string,
  failed: [Check, ...Check[]],
  { onDefault, pullRequest }: Whereabouts,
): Promise<Diagnosis> {
  const { snapshot } = sources;
  // A fork's commits are fetched only when their pull request is named.
  if (pullRequest?.fromFork) await snapshot.resolve(`pull/${pullRequest.number}/head`);
  const branch = onDefault ? undefined : (pullRequest?.base ?? snapshot.defaultBranch);
  const from = branch ? snapshot.branches.get(branch) : await snapshot.resolve(`${commit}^`);
  const base: Diagnosis['base'] = {
    branch,
    ...(await compare(sources, from, [...new Set(failed.map(({ name }) => name))])),
  };

  const ranked = withLogsFirst(failed);
  const lead = ranked.find(({ name }) => !base.failing.includes(name)) ?? ranked[0] ?? failed[0];
  const { first, lastPass } = await trace(sources, commit, lead.name);
  const [firstFailure] = (await snapshot.resolve(first)) ? await snapshot.history(first, { skip: 0, limit: 1 }) : [];
  return { lead, base, firstFailure, lastPass };
}
