import type { Replicas } from '../../../ports/replicas.ts';
import { GitError, git } from '../git.ts';
import { isNote } from './files.ts';
import { START } from './history.ts';
import { type IdChange, rawChanges } from './listing.ts';
import { patientGit } from './patient-git.ts';

export interface RemoteSettings {
  /** An https address, which may hold a token, or a folder. */
  url: string;
  replicas: Replicas;
}

export type Remote = ReturnType<typeof noteRemote>;

const BRANCH = 'refs/heads/main';
const FETCHED = 'refs/remotes/shared/main';
/** The last commit that this copy and the remote both had. */
const AGREED = 'refs/beavers/agreed';

/** The memory that replicas share. Each has a copy, and a write counts once the remote has taken it. */
export function noteRemote(cwd: string, { url, replicas }: RemoteSettings) {
  // Through the environment, so that a token in it reaches no command line and no file.
  const options = { cwd, config: { 'remote.shared.url': url }, timeoutMs: 30_000 };
  const idOf = async (ref: string) =>
    (await git(['rev-parse', '--verify', '--quiet', ref], { cwd, judgeByComplaint: true })).trim();
  const explain = (error: unknown) => {
    const cause = error instanceof Error ? error.message.split('\n')[0] : error;
    throw new Error(
      `BEAVERS_MEMORY_REMOTE cannot be used (${cause}). Check its address, and that its token may write.`,
    );
  };

  /** False when someone else pushed first. */
  async function push(commit: string, ...more: string[]): Promise<boolean> {
    try {
      await git(['push', '--quiet', '--atomic', 'shared', `${commit}:${BRANCH}`, ...more], options);
    } catch (error) {
      return error instanceof GitError && /fetch first|non-fast-forward|cannot lock ref/.test(error.message)
        ? false
        : explain(error);
    }
    replicas.tell('memory', commit);
    return true;
  }

  async function merged(ours: string, theirs: string): Promise<string> {
    const tree = await git(['merge-tree', '--write-tree', '--allow-unrelated-histories', ours, theirs], { cwd }).catch(
      () => {
        throw new Error(
          `${cwd} has commits that conflict with BEAVERS_MEMORY_REMOTE. Merge ${FETCHED} there with git.`,
        );
      },
    );
    return (
      await git(['commit-tree', tree.trim(), '-p', theirs, '-p', ours, '-m', "Merge a replica's own commits"], { cwd })
    ).trim();
  }

  return {
    push,
    agree: (commit: string) => patientGit(cwd, ['update-ref', AGREED, commit]),
    pushMark: (mark: string) => git(['push', '--quiet', 'shared', `+${mark}:${mark}`], options).catch(explain),

    /** The commit that both should be at, which the remote then has. Undefined if it moved meanwhile. */
    async meet(head: string): Promise<string | undefined> {
      const agreed = (await idOf(AGREED)) || (await idOf(START));
      const refs = ['+refs/heads/*:refs/remotes/shared/*', '+refs/announced/*:refs/announced/*'];
      await git(['fetch', '--quiet', '--no-tags', '--no-auto-gc', 'shared', ...refs], options).catch(explain);
      const theirs = await idOf(FETCHED);
      if (!theirs) return (await push(head, '+refs/announced/s*:refs/announced/s*')) ? head : undefined;
      // With nothing of its own, this copy follows the remote even where a person has rewritten it.
      if (theirs === head || agreed === head) return theirs;
      const base = (await git(['merge-base', head, theirs], { cwd, judgeByComplaint: true })).trim();
      if (base === head) return theirs;
      const commit = base === theirs ? head : await merged(head, theirs);
      return (await push(commit)) ? commit : undefined;
    },

    async changesBetween(from: string, to: string): Promise<{ notes: IdChange[]; others: string[] }> {
      const all = rawChanges(await git(['diff-tree', '-r', '-z', '--no-renames', from, to], { cwd }));
      return {
        notes: all.filter(({ path }) => isNote(path)),
        others: all.map(({ path }) => path).filter((path) => !isNote(path)),
      };
    },
  };
}
