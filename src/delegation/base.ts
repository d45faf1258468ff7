import type { Snapshot } from '../../ports/code-reader.ts';

/** A base is a branch. Only a local folder with no branch checked out has `HEAD` for one. */
export async function baseCommitOf(snapshot: Snapshot, base: string): Promise<string | undefined> {
  return base === 'HEAD' && snapshot.defaultBranch === base ? snapshot.resolve(base) : snapshot.branches.get(base);
}
